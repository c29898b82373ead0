#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "check/stable_policy.h"
#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

#define VALID_PART "version: 1\ngroups: [{name: all, ports: [{firmware: '>=20.99'}]}]\n"
#define EXCEPTION "exceptions: [{codes: [firmware], until: 2100-01-01}]\n"

enum { PAUSE_MS = 100 };

static void append(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_APPEND);

	file_write_all(fd, text, strlen(text));
	close(fd);
}

static void finish_after_a_pause(void *path, int out)
{
	(void)out;
	clock_sleep_ms(PAUSE_MS);
	append(path, EXCEPTION);
}

static void never_finish(void *path, int out)
{
	(void)out;
	for (;;) {
		append(path, "# more\n");
		clock_sleep_ms(PAUSE_MS);
	}
}

static void prepare_beside(child_work *writer, struct quick_check *check)
{
	const char *path = scratch_path("policy.yaml");
	struct child child;

	scratch_write("policy.yaml", VALID_PART);
	child_start(&child, writer, (void *)path);
	policy_load_stable(check, path, "cn1");
	child_await(&child, 1, clock_now_ms());
	child_free(&child);
}

static void a_valid_part_is_not_taken_for_the_whole(NO_STATE)
{
	struct quick_check check;

	prepare_beside(finish_after_a_pause, &check);
	assert_string_equal(findings_text(&check.judgement.findings), "");
	assert_int_equal(check.policy->exceptions.count, 1);
	quick_free(&check);
}

static void a_file_that_keeps_changing_is_no_policy(NO_STATE)
{
	struct quick_check check;

	prepare_beside(never_finish, &check);
	assert_null(check.policy);
	assert_string_equal(findings_text(&check.judgement.findings), "unknown policy");
	assert_non_null(strstr(check.judgement.findings.items[0].message, "is still being written"));
	quick_free(&check);
}

static void a_file_from_the_future_counts(NO_STATE)
{
	struct timespec tomorrow = {.tv_sec = time(NULL) + 86400};
	struct quick_check check;

	scratch_write("policy.yaml", VALID_PART);
	assert_int_equal(
		utimensat(AT_FDCWD, scratch_path("policy.yaml"), (struct timespec[]){tomorrow, tomorrow}, 0), 0);
	policy_load_stable(&check, scratch_path("policy.yaml"), "cn1");
	assert_non_null(check.policy);
	quick_free(&check);
}

/* The manual recommends this order, against a writer that stalls or dies. */
static void no_part_of_a_policy_that_ends_with_its_version_is_valid(NO_STATE)
{
	static const char text[] = "groups: [{name: all, ports: []}]\n" EXCEPTION "version: 1";
	struct error error;

	for (size_t length = 0; length < sizeof(text); length++) {
		const char *part = formatted("%.*s", (int)length, text);
		struct policy *policy = policy_parse("policy.yaml", part, length, &error);

		expect_number(part, policy != NULL, length == strlen(text));
		policy_free(policy);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_valid_part_is_not_taken_for_the_whole),
		TEST(a_file_that_keeps_changing_is_no_policy),
		TEST(a_file_from_the_future_counts),
		TEST(no_part_of_a_policy_that_ends_with_its_version_is_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
