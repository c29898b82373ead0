#include "policy/judge.h"
#include "tests/unit/support.h"

#define STRICT "rate: 200, width: 4x, mtu: 4096, firmware: '>=20.31.1014'"

/* The keys of one rule, the node's ports as node_from takes them, and the findings. */
struct example {
	const char *rule, *ports, *findings;
};

static struct judgement judged(const char *group_keys, const struct node_facts *facts)
{
	const struct policy *policy = policy_from(formatted("{version: 1, groups: [{%s}]}", group_keys));
	struct severities severities = policy_severities(policy, policy->groups.items, "cn1", 0);
	struct judgement judgement;

	judge_node(policy->groups.items, &severities, facts, &judgement);
	return judgement;
}

static const char *findings_of(const char *group_keys, const struct node_facts *facts)
{
	struct judgement judgement = judged(group_keys, facts);
	const char *text = findings_text(&judgement.findings);

	judgement_free(&judgement);
	return text;
}

static void expect_findings(const struct example *example)
{
	expect_text(formatted("%s under {%s}", example->ports, example->rule),
		    findings_of(formatted("ports: [{%s}]", example->rule), node_from(example->ports)),
		    example->findings);
}

static void each_fault_has_its_code(NO_STATE)
{
	static const struct example rows[] = {
		{STRICT, "ok deferred", ""},
		{"rate: 100, width: 1x, mtu: 1024", "ok", ""},
		{"", "slow+narrow+old-firmware+no-ipoib+limited+no-rc", ""},
		{"", "", "fail port-missing"},
		{"", "down", "fail port-down mlx5_0:1"},
		{"", "init armed", "fail port-init mlx5_0:1; fail port-init mlx5_1:1"},
		{STRICT, "slow+narrow", "fail port-rate mlx5_0:1; fail port-width mlx5_0:1"},
		{STRICT, "mtu-1024", "fail port-mtu mlx5_0:1"},
		{STRICT, "old-firmware", "drain firmware mlx5_0:1"},
		{"firmware: {DEL*: 1, MT_0000000228: 20.32.*}", "ok", "drain firmware mlx5_0:1"},
		{"mtu: 4096", "connectx3", "warn peer-mtu mlx5_0:1"},
		{"mtu: 2048", "connectx3", ""},
		{"", "roce+no-gid", "fail gid mlx5_0:1"},
		{"pkey: 0x8001", "no-pkey", "fail pkey mlx5_0:1"},
		{"pkey: 0xffff", "limited", "fail pkey mlx5_0:1"},
		{"pkey: 0x7fff", "limited ok", ""},
		{"ipoib: true", "ok no-ipoib ipoib-down", "fail ipoib mlx5_1:1; fail ipoib mlx5_2:1"},
		{"", "no-provider", "fail verbs-open mlx5_0:1"},
		{"", "corrupts", "fail verbs-transfer mlx5_0:1"},
		{"", "stuck", "fail device-stuck mlx5_0:1"},
		{STRICT, "hung", "unknown probe-timeout mlx5_0:1"},
		{"", "crashed", "unknown internal mlx5_0:1"},
		{"", "no-memory", "unknown internal mlx5_0:1"},
		{"", "ok roce", "warn mixed-link-layers mlx5_1:1"},
		{"use: health", "ok roce down", "fail port-down mlx5_2:1"},
		{"use: ignore", "down", ""},
		{"match: {name: mlx5_0}", "ok down", ""},
	};

	foreach (rows)
		expect_findings(row);
}

static void a_port_that_is_down_gets_that_finding_alone(NO_STATE)
{
	expect_findings(&(struct example){STRICT ", pkey: 0x8001, ipoib: true",
					  "down+slow+narrow+old-firmware+no-pkey+no-ipoib+no-provider",
					  "fail port-down mlx5_0:1"});
}

static void a_fact_that_is_not_offered_is_unknown_only_if_a_rule_needs_it(NO_STATE)
{
	static const struct example rows[] = {
		{"", "no-rate+no-width+no-firmware+ipoib-unknown", ""},
		{STRICT, "no-rate", "unknown port-rate mlx5_0:1"},
		{STRICT, "no-width", "unknown port-width mlx5_0:1"},
		{STRICT, "no-firmware", "unknown firmware mlx5_0:1"},
		{STRICT, "unopened", ""},
		{"", "no-state", "unknown port-down mlx5_0:1"},
		{"firmware: '>=28.41'", "ok", "unknown firmware mlx5_0:1"},
		{"firmware: {DEL1: 20.*}", "ok", "unknown firmware mlx5_0:1"},
		{"ipoib: true", "ipoib-unknown", "unknown ipoib mlx5_0:1"},
		{"pkey: 0x8001", "roce", "unknown pkey mlx5_0:1"},
		{"subnet: 10.0.0.0/8", "ok", "unknown gid mlx5_0:1"},
	};

	foreach (rows)
		expect_findings(row);
}

static void count_allows_spares_and_reports_the_ports_nearest_to_passing(NO_STATE)
{
	static const struct example rows[] = {
		{STRICT, "ok down", "fail port-down mlx5_1:1"},
		{"count: 1, " STRICT, "down ok", ""},
		{"count: 2, " STRICT, "ok down ok slow", ""},
		{"count: 2, " STRICT, "ok", "fail port-missing"},
		{"count: 2, " STRICT, "down", "fail port-down mlx5_0:1; fail port-missing"},
		{"count: 2, " STRICT, "ok down down", "fail port-down mlx5_1:1"},
		{"count: 1, " STRICT, "down slow", "fail port-rate mlx5_1:1"},
		{"count: 1, " STRICT, "slow+narrow slow", "fail port-rate mlx5_1:1"},
		{"count: 1, " STRICT, "slow old-firmware", "drain firmware mlx5_1:1"},
		{"count: 1, " STRICT, "down hung", "unknown probe-timeout mlx5_1:1"},
		{"count: 1, " STRICT, "down init", "fail port-init mlx5_1:1"},
		{"count: 0", "down", ""},
	};

	foreach (rows)
		expect_findings(row);
}

static void judges_the_stack(NO_STATE)
{
	static const struct {
		struct stack_facts stack;
		const char *findings;
	} rows[] = {
		{{"5.8-4.1.5.0", "44.0", true, {true, true}, .uptime_ms = 0}, ""},
		{{"5.4-1.0.3.0", "39.0", true, {true, false}, .uptime_ms = 0},
		 "fail module; drain ofed; drain rdma-core"},
		{{"none", "44.0", true, {true, true}, .uptime_ms = 0}, "drain ofed"},
		{{"", "", false, {false}, .uptime_ms = 0},
		 "unknown module; unknown module; unknown ofed; unknown rdma-core"},
	};
	struct node_facts *facts = node_from("");

	foreach (rows) {
		facts->stack = row->stack;
		expect_text(row->stack.ofed,
			    findings_of("stack: {ofed: '>=5.8, <6', rdma_core: '>=44', modules: [a, b]}", facts),
			    row->findings);
	}
}

static void a_survey_that_hung_blames_no_port(NO_STATE)
{
	struct node_facts facts = {.survey.outcome = PROBE_TIMED_OUT};

	assert_string_equal(findings_of("ports: [{count: 2}], stack: {modules: a}", &facts),
			    "unknown probe-timeout");
}

static void the_site_sets_severities_but_cannot_make_the_unknown_a_fault(NO_STATE)
{
	static const char *const rows[][3] = {
		{"port-rate: warn", "slow", "warn port-rate mlx5_0:1"},
		{"port-rate: ignore", "slow", ""},
		{"port-missing: drain", "", "drain port-missing"},
		{"firmware: fail", "old-firmware", "fail firmware mlx5_0:1"},
		{"firmware: fail", "no-firmware", "unknown firmware mlx5_0:1"},
	};

	foreach (rows)
		expect_text((*row)[0],
			    findings_of(formatted("severity: {%s}, ports: [{" STRICT "}]", (*row)[0]),
					node_from((*row)[1])),
			    (*row)[2]);
}

static void an_exception_holds_for_its_nodes_and_codes_through_its_last_day(NO_STATE)
{
	static const struct {
		const char *node;
		int day;
		enum severity firmware;
	} rows[] = {{"cn1", 20261231, SEVERITY_IGNORE},
		    {"cn1", 20270301, SEVERITY_IGNORE},
		    {"cn1", 20270302, SEVERITY_DRAIN},
		    {"cn5", 20261231, SEVERITY_DRAIN}};
	const struct policy *policy = policy_from("{version: 1, groups: [{}], exceptions: [{nodes: 'cn[1-4]', "
						  "codes: [firmware], until: 2027-03-01}]}");

	foreach (rows) {
		struct severities severities = policy_severities(policy, policy->groups.items, row->node, row->day);

		expect_number(formatted("%s on %d", row->node, row->day), severities.of[CODE_FIRMWARE],
			      row->firmware);
		expect_number(row->node, severities.of[CODE_OFED], SEVERITY_DRAIN);
	}
}

static void the_verdict_is_the_worst_of_fail_unknown_warn_and_pass(NO_STATE)
{
	static const char *const rows[][2] = {{"ok", "pass"},
					      {"ok connectx3", "warn"},
					      {"connectx3 hung", "unknown"},
					      {"hung old-firmware", "fail"},
					      {"hung down", "fail"}};

	foreach (rows) {
		struct judgement judgement = judged("ports: [{" STRICT "}]", node_from((*row)[0]));

		expect_text((*row)[0], verdict_name(findings_verdict(&judgement.findings)), (*row)[1]);
		judgement_free(&judgement);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_fault_has_its_code),
		TEST(a_port_that_is_down_gets_that_finding_alone),
		TEST(a_fact_that_is_not_offered_is_unknown_only_if_a_rule_needs_it),
		TEST(count_allows_spares_and_reports_the_ports_nearest_to_passing),
		TEST(judges_the_stack),
		TEST(a_survey_that_hung_blames_no_port),
		TEST(the_site_sets_severities_but_cannot_make_the_unknown_a_fault),
		TEST(an_exception_holds_for_its_nodes_and_codes_through_its_last_day),
		TEST(the_verdict_is_the_worst_of_fail_unknown_warn_and_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
