/* records.copy_to: the mirror, what comes back after a stateless boot, and a file system that hangs. */
#include "record/copy.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/load/salvage.h"
#include "tests/unit/support.h"
#include "util/clock.h"
#include "util/file.h"

#define OWN "records/cn1."
#define COPY "shared/cn1/cn1."

static void append(const char *path, const char *text)
{
	int fd = open(scratch_path(path), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	file_write_all(fd, text, strlen(text));
	close(fd);
}

struct state scratch_records(const char *node) __asm__("__wrap_state_of_records");

/* While the test has locked the file "hang", the copier blocks here. */
struct state scratch_records(const char *node)
{
	int hang = open(scratch_path("hang"), O_RDONLY | O_CLOEXEC);

	if (hang >= 0 && flock(hang, LOCK_SH | LOCK_NB) < 0) {
		append("blocked", "x");
		flock(hang, LOCK_SH);
	}
	if (hang >= 0)
		close(hang);
	return (struct state){STATE_WRITE, scratch_path("records"), node};
}

static const char *text_of(const char *path)
{
	char text[4096] = "";

	return file_read_start(AT_FDCWD, scratch_path(path), text, sizeof(text) - 1) < 0 ? NULL
											 : formatted("%s", text);
}

static unsigned mode_of(const char *path)
{
	struct stat status = {0};

	stat(scratch_path(path), &status);
	return status.st_mode & ACCESSPERMS;
}

static struct state running(void)
{
	mkdir(scratch_path("run"), 0755);
	return (struct state){STATE_WRITE, scratch_path("run"), "cn1"};
}

static const char *copy(void)
{
	struct state state = running();
	struct error error;

	return copy_now(&state, scratch_path("shared"), &error) ? "" : formatted("%s", error.text);
}

static void start_node(void)
{
	scratch_empty();
	mkdir(scratch_path("shared"), 0755);
	scratch_write(OWN "events.jsonl", "drain\n");
	scratch_write("records/public.cn1.events.jsonl", "public\n");
	scratch_write(OWN "last-good.yaml", "policy\n");
}

static void move(const char *from, const char *to)
{
	assert_int_equal(rename(scratch_path(from), scratch_path(to)), 0);
}

static void boot_stateless(void)
{
	move("records", "lost-records");
	move("run", "lost-run");
}

static void the_copy_follows_and_keeps_job_ids_private(NO_STATE)
{
	start_node();
	expect_text("first", copy(), "");
	expect_number("records", mode_of(COPY "events.jsonl"), 0600);
	expect_number("policy", mode_of(COPY "last-good.yaml"), 0600);
	expect_number("public", mode_of("shared/cn1/public.cn1.events.jsonl"), 0644);
	append(OWN "events.jsonl", "resume\n");
	copy();
	expect_text("grown", text_of(COPY "events.jsonl"), "drain\nresume\n");
	move(OWN "events.jsonl", OWN "events.jsonl.1");
	append(OWN "events.jsonl", "a longer line than both\n");
	copy();
	expect_text("older", text_of(COPY "events.jsonl.1"), "drain\nresume\n");
	expect_text("newer", text_of(COPY "events.jsonl"), "a longer line than both\n");
}

static void a_stateless_boot_loses_and_doubles_nothing(NO_STATE)
{
	start_node();
	copy();
	boot_stateless();
	scratch_write(OWN "events.jsonl", "early\n");
	assert_false(copy_is_restored("cn1"));
	expect_text("restore", copy(), "");
	assert_true(copy_is_restored("cn1"));
	unlink(scratch_path(OWN "copy.restored"));
	expect_text("again", copy(), "");
	expect_text("own", text_of(OWN "events.jsonl"), "early\n\ndrain\n");
	expect_text("copy", text_of(COPY "events.jsonl"), "early\n\ndrain\n");
	expect_text("policy", text_of(OWN "last-good.yaml"), "policy\n");
	expect_number("its mode", mode_of(OWN "last-good.yaml"), 0600);
}

static void a_folder_that_is_mounted_late_is_not_overwritten(NO_STATE)
{
	start_node();
	copy();
	boot_stateless();
	move("shared", "unmounted");
	scratch_write(OWN "events.jsonl", "early\n");
	expect_part("absent", copy(), "No such file");
	mkdir(scratch_path("shared"), 0755);
	expect_text("the bare mount point", copy(), "");
	move("shared", "covered");
	move("unmounted", "shared");
	copy();
	expect_text("copy", text_of(COPY "events.jsonl"), "early\n\ndrain\n");
}

static void nothing_comes_from_a_copy_that_others_can_change(NO_STATE)
{
	if (geteuid() != 0)
		skip();
	start_node();
	copy();
	boot_stateless();
	chmod(scratch_path(COPY "last-good.yaml"), 0666);
	expect_part("a file", copy(), "others can write to");
	chmod(scratch_path(COPY "last-good.yaml"), 0600);
	chmod(scratch_path("shared"), 01777);
	expect_part("the folder", copy(), "others can write to");
	chmod(scratch_path("shared"), 0755);
	chmod(scratch_path("shared/cn1/.lock"), 0644);
	expect_part("modes that don't hold", copy(), "does not keep a file to its owner");
	expect_text("policy", text_of(OWN "last-good.yaml"), "(none)");
}

static void await_text(const char *path, const char *wanted)
{
	for (int64_t end_ms = clock_now_ms() + 60000; clock_now_ms() < end_ms; clock_sleep_ms(5)) {
		const char *text = text_of(path);

		if (text && text_equal(text, wanted))
			break;
	}
	expect_text(path, text_of(path), wanted);
}

static void a_hang_holds_one_copier_and_no_caller(NO_STATE)
{
	start_node();

	struct state state = running();
	int hang = open(scratch_path("hang"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	flock(hang, LOCK_EX);
	copy_start(&state, scratch_path("shared"), true);
	await_text("blocked", "x");
	for (int i = 0; i < 5; i++)
		copy_start(&state, scratch_path("shared"), true);
	append(OWN "events.jsonl", "meanwhile\n");
	close(hang);
	await_text(COPY "events.jsonl", "drain\nmeanwhile\n");
	expect_text("copiers", text_of("blocked"), "x");

	/* The copier must have ended before the scratch folder goes. */
	int lock = open(scratch_path("run/cn1.copy.turn"), O_RDONLY | O_CLOEXEC);

	flock(lock, LOCK_EX);
	unlink(scratch_path("run/cn1.copy.due"));
	close(lock);
}

static void the_folder_is_found_in_a_broken_policy(NO_STATE)
{
	static const char *const rows[][2] = {
		{"groups: [\r\nrecords:\r\n  copy_to: /a/b # why\r\n", "/a/b"},
		{"records: {Copy_To: \"/a b\"}\n]", "/a b"},
		{"#  copy_to: /old\nrecords: {copy_to: /new}", "/new"},
		{"# records: {copy_to: /old}\n", "(none)"},
	};

	foreach (rows) {
		char folder[PATH_MAX];

		expect_text((*row)[0], policy_salvage_copy_to((*row)[0], folder) ? folder : NULL, (*row)[1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_copy_follows_and_keeps_job_ids_private),
		TEST(a_stateless_boot_loses_and_doubles_nothing),
		TEST(a_folder_that_is_mounted_late_is_not_overwritten),
		TEST(nothing_comes_from_a_copy_that_others_can_change),
		TEST(a_hang_holds_one_copier_and_no_caller),
		TEST(the_folder_is_found_in_a_broken_policy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
