#include "policy/reason.h"
#include "tests/unit/support.h"

static void every_reason_that_we_write_is_one_line_that_we_know_again(NO_STATE)
{
	static const uint32_t jobs[] = {0, UINT32_MAX};
	struct findings findings = {0};
	char reason[320];

	for (enum code code = 0; code < CODE_COUNT; code++) {
		const struct finding *finding =
			findings_add(&findings, code, NULL, "", "", "a\nb (job 1) ( %400s", "d");

		foreach (jobs) {
			reason_format(finding, *row, false, reason, sizeof(reason));
			expect_number(reason, reason_code(reason), code);
			expect_number(reason, !reason_parse(reason).has_admins_text && !strchr(reason, '\n'), true);
		}
	}
	reason_format(
		findings_add(&findings, CODE_PORT_DOWN, NULL, "", "", "mlx5_0:1 is Down/Polling, want Active"),
		4711, false, reason, sizeof(reason));
	expect_text("example", reason, "fabric: port-down mlx5_0:1 is Down/Polling, want Active (job 4711)");
	findings_free(&findings);
}

static void an_admins_reason_is_never_ours(NO_STATE)
{
	static const char *const rows[] = {
		"",
		"Not responding",
		"fabric: ",
		"fabric: (job 1)",
		"fabric: recabling rack 4",
		"fabric: recabling (job 1)",
		"fabric: port-down see ticket",
		"fabric: Recabling rack 4 (job 1)",
		"fabric: cable/4 is bad (job 1)",
		"fabric: port-down x (job )",
		"RMA fabric: port-down x (job 1)",
		"fabric: port (job 7)",
		"fabric: (health check)",
	};

	foreach (rows)
		expect_number(*row, reason_is_ours(*row), false);
	assert_false(reason_is_ours(NULL));
}

static void another_releases_code_is_ours_too(NO_STATE)
{
	static const char *const rows[] = {"fabric: port-downs x (job 1)",
					   "fabric: optics are too hot (health check)"};

	foreach (rows) {
		expect_number(*row, reason_is_ours(*row), true);
		expect_number(*row, reason_code(*row), CODE_COUNT);
	}
}

static void what_follows_our_reason_is_slurms_or_an_admins(NO_STATE)
{
	static const struct {
		const char *addition;
		bool is_admins;
	} rows[] = {
		{"", false},
		{" : reboot issued", false},
		{" : Not responding : reboot issued : reboot timed out", false},
		{" : ResumeTimeout reached", false},
		{" : reboot issued : reboot complete", true},
		{" - keep out, RMA", true},
		{" (ticket 9) : Not responding", true},
		{" see (job 2)", true},
	};

	foreach (rows) {
		struct reason reason =
			reason_parse(formatted("fabric: port-down mlx5_0:1 x (job 1)%s", row->addition));

		expect_number(row->addition, reason.is_ours && reason.code == CODE_PORT_DOWN, true);
		expect_number(row->addition, reason.has_admins_text, row->is_admins);
		expect_text(row->addition, reason.subject, "mlx5_0:1");
	}
}

static void a_long_message_still_says_that_the_policy_changed(NO_STATE)
{
	struct finding finding = {.code = CODE_FIRMWARE};
	char reason[REASON_BYTES];

	TEXT_FORMAT(finding.message, "%300s; " POLICY_CHANGED " at noon", "x");
	reason_format(&finding, 7, true, reason, sizeof(reason));
	assert_true(reason_parse(reason).is_from_policy_change);
	expect_part("hidden", reason, " (job 0)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_reason_that_we_write_is_one_line_that_we_know_again),
		TEST(an_admins_reason_is_never_ours),
		TEST(another_releases_code_is_ours_too),
		TEST(what_follows_our_reason_is_slurms_or_an_admins),
		TEST(a_long_message_still_says_that_the_policy_changed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
