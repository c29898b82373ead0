#include "policy/drain_plan.h"
#include "record/known_faults.h"
#include "tests/unit/support.h"
#include "util/clock.h"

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

		expect_number(label, (int64_t)budget_limit(&policy->drain.budget, SEVERITY_FAIL, row->nodes),
			      row->for_fail);
		expect_number(label, (int64_t)budget_limit(&policy->drain.budget, SEVERITY_DRAIN, row->nodes),
			      row->for_drain);
	}
}

/* "runs", "is warned", or "is stopped:" with the fault's traits. */
static const char *job_under(const char *rules, const char *ports, bool is_on_one_node, bool is_known)
{
	const struct policy *policy = policy_from(formatted("{version: 1, groups: [{%s}]}", rules));
	struct severities severities = policy_severities(policy, policy->groups.items, "n1", 0);
	struct node_facts *facts = node_from(ports);
	struct judgement judgement;

	facts->stack.uptime_ms = DAY_MS;
	for (size_t i = 0; i < facts->port_count; i++)
		facts->ports[i].has_worked = true;
	judge_node(policy->groups.items, &severities, facts, &judgement);
	for (size_t i = 0; i < judgement.findings.count; i++)
		judgement.findings.items[i].is_known = is_known;

	struct response response = response_for_job(&policy->settings, facts, &judgement, is_on_one_node);
	struct fault fault = response.fault;

	expect_number(formatted("whether %s drains", rules), response.drain_for != NULL, true);
	judgement_free(&judgement);
	if (!response.stop_for)
		return response.concerns_job ? "is warned" : "runs";
	return formatted("is stopped:%s%s%s%s", fault.is_new ? " new" : "", fault.leaves_no_port ? " no-port" : "",
			 fault.has_no_link ? " no-link" : "", fault.moves_no_bytes ? " no-bytes" : "");
}

#define STORAGE_FIRST "ports: [{match: {name: mlx5_0}, use: health}, {}]"

static void a_fault_concerns_jobs_by_its_ports_use(NO_STATE)
{
	static const struct {
		const char *rules, *ports, *on_one, *on_several, *once_known;
	} rows[] = {
		{"ports: [{}]", "down", "runs", "is stopped: new no-port no-link no-bytes",
		 "is stopped: no-port no-link"},
		{"ports: [{}]", "down ok", "runs", "is stopped: new", "is warned"},
		{"ports: [{rate: 200}]", "slow", "runs", "is stopped: new no-port", "is stopped: no-port"},
		{"ports: [{rate: 200}]", "down slow", "runs", "is stopped: new no-port", "is stopped: no-port"},
		{"ports: [{count: 2}]", "ok", "runs", "is stopped: new", "is warned"},
		{"ports: [{count: 1}]", "", "runs", "is stopped: new no-port no-link no-bytes",
		 "is stopped: no-port no-link"},
		{"ports: [{use: both}]", "down", "is stopped: new no-port no-link no-bytes",
		 "is stopped: new no-port no-link no-bytes", "is stopped: no-port no-link"},
		{"ports: [{use: both}]", "down ok", "is stopped: new", "is stopped: new", "is warned"},
		{"ports: [{use: both}]", "", "is stopped: new no-port no-link no-bytes",
		 "is stopped: new no-port no-link no-bytes", "is stopped: no-port no-link"},
		{"name: all", "down ok", "runs", "is stopped: new", "is warned"},
		{STORAGE_FIRST, "down ok", "is stopped: new no-port no-link", "is stopped: new no-port no-link",
		 "is stopped: no-port no-link"},
		{STORAGE_FIRST, "ok down", "runs", "is stopped: new no-port no-link no-bytes",
		 "is stopped: no-port no-link"},
		{"ports: [{use: health}]", "down", "is stopped: new no-port no-link",
		 "is stopped: new no-port no-link", "is stopped: no-port no-link"},
		{"ports: [{use: health}]", "", "is stopped: new no-port no-link", "is stopped: new no-port no-link",
		 "is stopped: no-port no-link"},
		{"ports: [{use: both, firmware: '>=20.99'}]", "ok", "runs", "runs", "runs"},
	};

	foreach (rows) {
		const char *label = formatted("%s on '%s'", row->rules, row->ports);

		expect_text(label, job_under(row->rules, row->ports, true, false), row->on_one);
		expect_text(label, job_under(row->rules, row->ports, false, false), row->on_several);
		expect_text(label, job_under(row->rules, row->ports, false, true), row->once_known);
	}
}

static bool is_known(enum code code, const char *port, int64_t began_ms)
{
	struct finding finding = {.code = code, .severity = SEVERITY_FAIL};

	TEXT_COPY(finding.port, port);
	known_faults_mark(&(struct state){STATE_WRITE, scratch_folder(), "n1"}, began_ms,
			  &(struct findings){&finding, 1});
	return finding.is_known;
}

static void a_fault_is_known_to_later_checks_until_it_is_gone(NO_STATE)
{
	struct state state = {STATE_WRITE, scratch_folder(), "n1"};
	struct finding timeout = {.code = CODE_PROBE_TIMEOUT};
	int64_t began_ms = clock_now_ms();

	assert_false(is_known(CODE_PORT_DOWN, "a:1", began_ms));
	assert_false(is_known(CODE_PORT_DOWN, "a:1", began_ms));
	assert_true(is_known(CODE_PORT_INIT, "a:1", INT64_MAX));
	assert_false(is_known(CODE_PORT_DOWN, "b:1", INT64_MAX));
	assert_false(is_known(CODE_PEER_TRANSFER, "a:1", INT64_MAX));
	known_faults_forget_absent(&state, &(struct findings){&timeout, 1}, false);
	assert_true(is_known(CODE_PORT_DOWN, "b:1", INT64_MAX));
	known_faults_forget_absent(&state, &(struct findings){0}, false);
	assert_true(known_faults_has_peer_fault(&state));
	known_faults_forget_absent(&state, &(struct findings){0}, true);
	assert_false(known_faults_exist(&state));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(drains_and_stops_by_severity_mode_and_uptime),
		TEST(the_budget_is_a_share_of_at_least_one_node_or_a_count),
		TEST(a_fault_concerns_jobs_by_its_ports_use),
		TEST(a_fault_is_known_to_later_checks_until_it_is_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
