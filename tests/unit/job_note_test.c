/* Our note in a job's AdminComment, which the site may use too. */
#include "policy/job_note.h"
#include "tests/unit/support.h"

#define NOTE "fabric-check: requeued: cn7: gid [start 2, requeues 1]"
#define OLD_NOTE "fabric-check: old [start 1, requeues 0] "

static void finds_our_last_note_and_keeps_the_sites_text(NO_STATE)
{
	static const struct {
		const char *comment, *kept, *text;
		int start, requeues;
	} rows[] = {
		{NOTE, "", "requeued: cn7: gid", 2, 1},
		{"{\"site\": 1} " NOTE, "{\"site\": 1} ", "requeued: cn7: gid", 2, 1},
		{NOTE " billed", NOTE " billed", "requeued: cn7: gid", 2, 1},
		{OLD_NOTE "billed " NOTE, OLD_NOTE "billed ", "requeued: cn7: gid", 2, 1},
		{"fabric-check: a [start 9, requeues 9] b [start 3, requeues 2]", "", "a [start 9, requeues 9] b",
		 3, 2},
		{"fabric-check: a [start -1, requeues 99999999999999999999]", "", "a", 0, 0},
		/* The count of requeues must survive a message, or a site's remark, that names us. */
		{"fabric-check: cn7: fabric-check: x [start 2, requeues 1]", "fabric-check: cn7: ", "x", 2, 1},
		{NOTE " fabric-check: see ticket", NOTE " fabric-check: see ticket", "requeued: cn7: gid", 2, 1},
	};

	foreach (rows) {
		struct job_note note = job_note_parse(row->comment);

		expect_text(row->comment, formatted("%.*s", (int)note.site_length, row->comment), row->kept);
		expect_text(row->comment, note.text, row->text);
		expect_number(row->comment, note.start, row->start);
		expect_number(row->comment, note.requeues, row->requeues);
	}
}

static void any_other_comment_is_the_sites(NO_STATE)
{
	static const char *const rows[] = {"", "billed", "fabric-check: ", "fabric-check: a [start 1",
					   "a [start 1, requeues 1]"};

	foreach (rows) {
		struct job_note note = job_note_parse(*row);

		expect_number(*row, (int64_t)note.site_length, (int64_t)strlen(*row));
		expect_text(*row, formatted("%d %d '%s'", note.start, note.requeues, note.text), "0 0 ''");
	}
	assert_int_equal(job_note_parse(NULL).site_length, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(finds_our_last_note_and_keeps_the_sites_text),
		TEST(any_other_comment_is_the_sites),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
