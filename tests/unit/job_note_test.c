/* Our note in a job's AdminComment, which the site may use instead. */
#include "policy/job_note.h"
#include "tests/unit/support.h"

#define NOTE "fabric-check: requeued: cn7: gid [start 2, requeues 1]"

static const char *fields_of(const char *comment)
{
	struct job_note note = job_note_parse(comment);

	return formatted("%s'%s' %d %d %ld %d", note.is_the_sites ? "the site's " : "", note.text, note.start,
			 note.requeues, note.since, note.was_forced);
}

static void our_note_is_read_back(NO_STATE)
{
	static const struct {
		const char *comment, *fields;
	} rows[] = {
		{NOTE, "'requeued: cn7: gid' 2 1 0 0"},
		{"fabric-check: a {since=17} {requeue=0} [start 3, requeues 2]", "'a' 3 2 17 1"},
		{"fabric-check: a [start 9, requeues 9] b [start 3, requeues 2]",
		 "'a [start 9, requeues 9] b' 3 2 0 0"},
		{"fabric-check: a [start -1, requeues 99999999999999999999]", "'a' 0 0 0 0"},
		{"", "'' 0 0 0 0"},
	};
	char comment[JOB_NOTE_BYTES];

	foreach (rows)
		expect_text(row->comment, fields_of(row->comment), row->fields);
	expect_text("none", fields_of(NULL), "'' 0 0 0 0");
	job_note_format(&(struct job_note){"requeued: cn7: gid", "", 2, 1, 0, false, false}, comment);
	expect_text("the documented form", comment, NOTE);
	job_note_format(&(struct job_note){"a {requeue=0}", "", 2, 1, 5, false, false}, comment);
	expect_text("a device's text", fields_of(comment), "'a (requeue=0}' 2 1 5 0");
}

static void a_code_has_its_colon_for_people_but_not_in_the_comment(NO_STATE)
{
	static const char *const rows[][2] = {
		{"requeued: cn7: port-down: mlx5_0:1 is Down", "requeued: cn7: port-down mlx5_0:1 is Down"},
		{"warned: peer-path: from cn1: slow", "warned: peer-path from cn1: slow"},
		{"held: ucx: gid: mlx5_0:1 lacks one", "held: ucx: gid mlx5_0:1 lacks one"},
		{"held: cn7: later-code is bad", "held: cn7: later-code is bad"},
	};

	foreach (rows) {
		struct job_note note = {.start = 1};
		char comment[JOB_NOTE_BYTES];

		TEXT_COPY(note.text, (*row)[0]);
		job_note_format(&note, comment);
		assert_string_equal(comment, formatted("fabric-check: %s [start 1, requeues 0]", (*row)[1]));
		note = job_note_parse(comment);
		assert_string_equal(note.text, (*row)[0]);
	}
}

static void any_other_comment_is_the_sites(NO_STATE)
{
	static const char *const rows[] = {"billed",
					   "fabric-check: ",
					   "fabric-check: a [start 1",
					   "a [start 1, requeues 1]",
					   ("{\"site\": 1} " NOTE),
					   (NOTE " billed")};

	foreach (rows)
		expect_text(*row, fields_of(*row), "the site's '' 0 0 0 0");
}

static void the_owner_hears_only_of_the_last_start(NO_STATE)
{
	static const struct {
		const char *comment, *line;
	} rows[] = {
		{NOTE, "this job was requeued before it began, for cn7: gid"},
		{"fabric-check: requeued: x [start 2, requeues 2]",
		 "this job was requeued 2 times before it began, last for x"},
		{"fabric-check: held: x [start 2, requeues 1]", "this job was held before it began, for x"},
		{"fabric-check: warned: x [start 2, requeues 1]", ""},
		{"fabric-check: requeued: x [start 1, requeues 1]", ""},
	};
	char line[200];

	foreach (rows) {
		struct job_note note = job_note_parse(row->comment);

		job_note_explain(&note, 2, line, sizeof(line));
		expect_text(row->comment, line, row->line);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(our_note_is_read_back),
		TEST(a_code_has_its_colon_for_people_but_not_in_the_comment),
		TEST(any_other_comment_is_the_sites),
		TEST(the_owner_hears_only_of_the_last_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
