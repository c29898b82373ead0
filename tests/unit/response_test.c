#include "policy/drain_plan.h"
#include "tests/unit/support.h"

enum { MINUTE_MS = 60000, DAY_MS = 1440 * MINUTE_MS };

static const char *code_of(const struct finding *finding)
{
	return finding ? code_table[finding->code].name : NULL;
}

static void drains_and_stops_by_severity_mode_and_uptime(NO_STATE)
{
	static const struct {
		const char *keys;
		enum code first, second;
		int64_t uptime_ms;
		const char *drain_for, *stop_for;
	} rows[] = {
		{"", CODE_PCIE, CODE_PROBE_TIMEOUT, DAY_MS, NULL, NULL},
		{"", CODE_PCIE, CODE_FIRMWARE, DAY_MS, "firmware", NULL},
		{"", CODE_FIRMWARE, CODE_PORT_DOWN, DAY_MS, "port-down", "port-down"},
		{"", CODE_PORT_RATE, CODE_PORT_DOWN, DAY_MS, "port-rate", "port-rate"},
		{"", CODE_PCIE, CODE_PORT_INIT, 5 * MINUTE_MS - 1, NULL, "port-init"},
		{"", CODE_PCIE, CODE_PORT_INIT, 5 * MINUTE_MS, "port-init", "port-init"},
		{"", CODE_PCIE, CODE_PORT_INIT, NOT_KNOWN, "port-init", "port-init"},
		{"", CODE_PORT_INIT, CODE_PORT_WIDTH, MINUTE_MS, "port-width", "port-init"},
		{"checks: {boot_grace: 0}", CODE_PCIE, CODE_PORT_INIT, 0, "port-init", "port-init"},
		{"mode: export", CODE_FIRMWARE, CODE_PORT_DOWN, DAY_MS, NULL, NULL},
		{"mode: observe", CODE_FIRMWARE, CODE_PORT_DOWN, DAY_MS, NULL, NULL},
		{"mode: off", CODE_FIRMWARE, CODE_PORT_DOWN, DAY_MS, NULL, NULL},
	};

	foreach (rows) {
		const char *label = formatted("row %td", row - rows);
		struct findings findings = {0};

		findings_add(&findings, row->first, NULL, "", "", "first");
		findings_add(&findings, row->second, NULL, "", "", "second");

		struct response response =
			response_decide(&group_from(row->keys)->settings, &findings, row->uptime_ms);

		expect_text(label, code_of(response.drain_for), row->drain_for);
		expect_text(label, code_of(response.stop_for), row->stop_for);
		findings_free(&findings);
	}
}

static void the_budget_is_a_share_of_at_least_one_node_or_a_count(NO_STATE)
{
	static const struct {
		const char *budget;
		size_t nodes;
		int for_fail, for_drain;
	} rows[] = {
		{"5%", 4, 1, 1},      {"5%", 39, 1, 1},	    {"5%", 40, 2, 1},
		{"5%", 1000, 50, 25}, {"0.7%", 1000, 7, 4}, {"29%", 100, 29, 15},
		{"100%", 8, 8, 4},    {"6", 1000, 6, 3},    {"0", 1000, 0, 0},
	};

	foreach (rows) {
		const struct policy *policy =
			policy_from(formatted("{version: 1, groups: [], drain: {budget: %s}}", row->budget));
		const char *label = formatted("%s of %zu", row->budget, row->nodes);

		expect_number(label, (int64_t)drain_limit(&policy->drain, SEVERITY_FAIL, row->nodes),
			      row->for_fail);
		expect_number(label, (int64_t)drain_limit(&policy->drain, SEVERITY_DRAIN, row->nodes),
			      row->for_drain);
	}
}

static void every_reason_that_we_write_is_one_line_that_we_know_again(NO_STATE)
{
	static const uint32_t jobs[] = {0, UINT32_MAX};
	struct findings findings = {0};
	char reason[320];

	for (enum code code = 0; code < CODE_COUNT; code++) {
		const struct finding *finding =
			findings_add(&findings, code, NULL, "", "", "a\nb (job 1) ( %400s", "d");

		foreach (jobs) {
			reason_format(finding, *row, reason, sizeof(reason));
			expect_number(reason, reason_code(reason), code);
			expect_number(reason, reason_is_ours(reason) && !strchr(reason, '\n'), true);
		}
	}
	reason_format(
		findings_add(&findings, CODE_PORT_DOWN, NULL, "", "", "mlx5_0:1 is Down/Polling, want Active"),
		4711, reason, sizeof(reason));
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
		"fabric: port-down x (job 1) - keep out, RMA",
		"RMA fabric: port-down x (job 1)",
		"fabric: port (job 7)",
		"fabric: (health check)",
		"fabric: port-down x (health check) (ticket 9)",
	};

	foreach (rows)
		expect_number(*row, reason_is_ours(*row), false);
	assert_false(reason_is_ours(NULL));
}

static void another_releases_code_is_ours_too(NO_STATE)
{
	static const char *const rows[] = {"fabric: port-downs x (job 1)",
					   "fabric: gpudirect no peer memory (health check)"};

	foreach (rows) {
		expect_number(*row, reason_is_ours(*row), true);
		expect_number(*row, reason_code(*row), CODE_COUNT);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(drains_and_stops_by_severity_mode_and_uptime),
		TEST(the_budget_is_a_share_of_at_least_one_node_or_a_count),
		TEST(every_reason_that_we_write_is_one_line_that_we_know_again),
		TEST(another_releases_code_is_ours_too),
		TEST(an_admins_reason_is_never_ours),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
