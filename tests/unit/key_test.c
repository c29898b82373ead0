#include "peer/key.h"

#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/support.h"

#define SECRET "0123456789abcdef0123456789abcdef"
#define CLAIM "job 7 start 0 n2 agent 127.0.0.1/4000 127.0.0.1/7000"
#define SECOND_NS 1000000000LL
#define NOW_NS (1772323200 * SECOND_NS)

enum { SLURM_USER = 64030 };

static void only_a_long_key_that_others_cannot_read_or_replace_is_used(NO_STATE)
{
	static const struct {
		const char *secret;
		mode_t mode, folder_mode;
		uid_t owner;
		bool is_slurms;
		const char *error, *remedy;
	} rows[] = {
		{SECRET, 0600, 0755, 0, false, NULL, NULL},
		{SECRET, 0400, 0700, 0, false, NULL, NULL},
		{SECRET, 0600, 0755, SLURM_USER, true, NULL, NULL},
		{SECRET, 0600, 0755, 0, true, NULL, NULL},
		{SECRET, 0640, 0755, 0, false, "is open to others (mode 0640)", "chmod 600"},
		{SECRET, 0604, 0755, SLURM_USER, true, "is open to others (mode 0604)", "chmod 600"},
		{SECRET, 0600, 0755, SLURM_USER, false, "belongs to uid 64030", "chown"},
		{SECRET, 0600, 0755, 1000, true, "neither root nor SlurmUser", "chown"},
		{SECRET, 0600, 0777, 0, false, "others can write to", "chmod go-w"},
		{"secret\n", 0600, 0755, 0, false, "too short: it has 7 bytes, and needs 32", "/dev/urandom"},
		{"", 0600, 0755, 0, true, "too short: it has 0 bytes", "checks.key_file"},
		{NULL, 0, 0755, 0, false, "No such file", "/dev/urandom"},
	};

	if (geteuid() != 0)
		skip();
	foreach (rows) {
		const char *path = scratch_path("etc/key"), *name = formatted("row %d", (int)(row - rows));
		struct slurm_key slurms = {.slurm_user = SLURM_USER};
		struct distrust why;
		struct key key;

		scratch_write("etc/key", row->secret ? row->secret : "");
		assert_int_equal(chown(path, row->owner, 0) | chmod(path, row->mode), 0);
		assert_int_equal(chmod(scratch_path("etc"), row->folder_mode), 0);
		if (!row->secret)
			unlink(path);
		TEXT_COPY(slurms.path, row->is_slurms ? path : "/the policy's comes first");

		struct key_source source = key_source_of(row->is_slurms ? NULL : path, &slurms);

		expect_number(name, key_read(&source, &key, &why), !row->error);
		if (row->error) {
			expect_part(name, why.error.text, row->error);
			expect_part(name, why.remedy, row->remedy);
		} else {
			assert_memory_not_equal(key.bytes, SECRET, KEY_BYTES);
		}
	}
	assert_null(key_source_of(NULL, &(struct slurm_key){0}).path);
}

static void a_credential_proves_one_claim_once_while_it_is_fresh(NO_STATE)
{
	static const struct {
		const char *name, *claim, *answers;
		int64_t age_s;
		unsigned char key;
		bool proves;
	} rows[] = {
		{"as made", CLAIM, "asked", 0, 1, true},
		{"five minutes old", CLAIM, "asked", 300, 1, true},
		{"from a clock that is ahead", CLAIM, "asked", -300, 1, true},
		{"stale", CLAIM, "asked", 301, 1, false},
		{"from the future", CLAIM, "asked", -301, 1, false},
		{"another key", CLAIM, "asked", 0, 2, false},
		{"another claim", CLAIM "1", "asked", 0, 1, false},
		{"another's answer", CLAIM, "", 0, 1, false},
	};
	char credential[CREDENTIAL_BYTES];
	struct error error;

	assert_true(key_sign(&(struct key){{1}}, CLAIM, "asked", NOW_NS, credential, &error));
	foreach (rows) {
		int64_t latest_ns = 0;

		for (int again = 0; again <= 1; again++)
			expect_number(row->name,
				      key_proves(&(struct key){{row->key}}, credential, row->claim, row->answers,
						 NOW_NS + row->age_s * SECOND_NS, &latest_ns),
				      row->proves && !again);
	}
}

static void a_credential_that_is_changed_or_cut_proves_nothing(NO_STATE)
{
	char credential[CREDENTIAL_BYTES], changed[CREDENTIAL_BYTES];
	struct key key = {{1}};
	struct error error;
	int64_t latest_ns = 0;

	assert_true(key_sign(&key, CLAIM, "", NOW_NS, credential, &error));
	for (size_t i = 0; i < strlen(credential); i++) {
		TEXT_COPY(changed, credential);
		changed[i] ^= 1;
		assert_false(key_proves(&key, changed, CLAIM, "", NOW_NS, &latest_ns));
		changed[i] = '\0';
		assert_false(key_proves(&key, changed, CLAIM, "", NOW_NS, &latest_ns));
	}
	assert_false(key_proves(&key, formatted("%s0", credential), CLAIM, "", NOW_NS, &latest_ns));
	assert_false(key_proves(&key, "KEY1:99999999999999999999999:0", CLAIM, "", NOW_NS, &latest_ns));
	assert_true(key_proves(&key, credential, CLAIM, "", NOW_NS, &latest_ns));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_a_long_key_that_others_cannot_read_or_replace_is_used),
		TEST(a_credential_proves_one_claim_once_while_it_is_fresh),
		TEST(a_credential_that_is_changed_or_cut_proves_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
