#include "policy/recovery.h"
#include "tests/unit/support.h"

static void a_node_returns_only_by_the_whole_rule(NO_STATE)
{
	static const struct {
		const char *name;
		struct recovery_facts facts;
		enum recovery wanted;
	} rows[] = {
		{"just enough", {CODE_PORT_DOWN, 3, 600, 0, .is_proved = false}, RECOVERY_NOW},
		{"a pass short", {CODE_PORT_DOWN, 2, 9000, 0, .is_proved = false}, RECOVERY_TOO_SOON},
		{"a moment short", {CODE_PORT_DOWN, 9, 599, 0, .is_proved = false}, RECOVERY_TOO_SOON},
		{"second return", {CODE_LINK_FLAP, 3, 600, 1, .is_proved = false}, RECOVERY_NOW},
		{"third return", {CODE_LINK_FLAP, 3, 600, 2, .is_proved = true}, RECOVERY_KEEPS_RELAPSING},
		{"transfer, unproved", {CODE_PEER_TRANSFER, 3, 600, 0, .is_proved = false}, RECOVERY_NEEDS_PROOF},
		{"bandwidth, unproved", {CODE_PEER_BANDWIDTH, 3, 600, 0, .is_proved = false}, RECOVERY_NEEDS_PROOF},
		{"proved", {CODE_PEER_BANDWIDTH, 3, 600, 0, .is_proved = true}, RECOVERY_NOW},
		{"another release's code", {CODE_COUNT, 3, 600, 0, .is_proved = false}, RECOVERY_NOW},
		{"proved, but early", {CODE_PEER_BANDWIDTH, 1, 0, 0, .is_proved = true}, RECOVERY_TOO_SOON},
		{"probation", {CODE_PEER_TRANSFER, 3, 600, .link_test_works = true}, RECOVERY_ON_PROBATION},
		{"probation, a pass short",
		 {CODE_PEER_TRANSFER, 2, 600, .link_test_works = true},
		 RECOVERY_TOO_SOON},
		{"probation, a moment short",
		 {CODE_PEER_TRANSFER, 3, 600, .link_test_works = true, .probation_in_ms = 1},
		 RECOVERY_TOO_SOON_FOR_PROBATION},
		{"shown to be broken",
		 {CODE_PEER_TRANSFER, 3, 600, .is_disproved = true, .link_test_works = true},
		 RECOVERY_NEEDS_PROOF},
		{"proved before its probation",
		 {CODE_PEER_TRANSFER, 3, 600, 0, true, .link_test_works = true, .probation_in_ms = 1},
		 RECOVERY_NOW},
		{"no path's fault",
		 {CODE_PORT_DOWN, 3, 600, .link_test_works = true, .probation_in_ms = 1},
		 RECOVERY_NOW},
	};

	foreach (rows) {
		expect_number(row->name, recovery_decide(&(struct resume_rule){false, 3, 600}, &row->facts),
			      row->wanted);
		expect_number(row->name, recovery_decide(&(struct resume_rule){true, 3, 600}, &row->facts),
			      RECOVERY_NEVER);
	}
}

static void a_pass_needs_an_answer_about_the_cause(NO_STATE)
{
	static const struct {
		enum code code;
		enum severity severity;
		bool is_pass;
	} rows[] = {
		{CODE_PCIE, SEVERITY_WARN, true},
		{CODE_FIRMWARE, SEVERITY_UNKNOWN, true},
		{CODE_FIRMWARE, SEVERITY_DRAIN, false},
		{CODE_UCX, SEVERITY_FAIL, false},
		{CODE_PROBE_TIMEOUT, SEVERITY_UNKNOWN, false},
		{CODE_PROBE_TIMEOUT, SEVERITY_WARN, false},
		{CODE_PORT_DOWN, SEVERITY_UNKNOWN, false},
		{CODE_LINK_ERRORS, SEVERITY_UNKNOWN, false},
	};

	assert_true(recovery_is_pass(&(struct findings){0}, CODE_LINK_ERRORS));
	foreach (rows) {
		struct finding finding = {.code = row->code, .severity = row->severity};

		expect_number(formatted("%s %s", severity_name(row->severity), code_table[row->code].name),
			      recovery_is_pass(&(struct findings){&finding, 1}, CODE_LINK_ERRORS), row->is_pass);
	}
}

static void health_looks_only_at_nodes_in_service_or_drained_by_us(NO_STATE)
{
	static const struct {
		struct slurm_node node;
		enum health_step health, resume;
	} rows[] = {
		{{.name = "idle"}, HEALTH_CHECK, HEALTH_NOT_DRAINED},
		{{.name = "busy", .is_busy = true}, HEALTH_BUSY, HEALTH_NOT_DRAINED},
		{{.name = "ours", .is_drained = true, .has_our_reason = true}, HEALTH_CHECK, HEALTH_CHECK},
		{{.name = "draining", .is_drained = true, .has_our_reason = true, .is_busy = true},
		 HEALTH_CHECK,
		 HEALTH_CHECK},
		{{.name = "an admin's", .is_drained = true}, HEALTH_NOT_OURS, HEALTH_NOT_OURS},
		{{.name = "back", .is_drained = true, .has_our_reason = true, .is_down = true},
		 HEALTH_CHECK,
		 HEALTH_CHECK},
		{{.name = "with a ticket", .is_drained = true, .has_our_reason = true, .has_admins_text = true},
		 HEALTH_NOT_OURS,
		 HEALTH_NOT_OURS},
		{{.name = "off",
		  .is_drained = true,
		  .has_our_reason = true,
		  .is_down = true,
		  .is_unanswering = true},
		 HEALTH_NOT_OURS,
		 HEALTH_NOT_OURS},
		{{.name = "rebooting", .is_drained = true, .has_our_reason = true, .is_rebooting = true},
		 HEALTH_NOT_OURS,
		 HEALTH_NOT_OURS},
	};

	foreach (rows) {
		expect_number(row->node.name, health_step_for(&row->node, false, false), row->health);
		expect_number(row->node.name, health_step_for(&row->node, true, false), row->resume);
	}
	assert_int_equal(health_step_for(&(struct slurm_node){.is_busy = true}, false, true), HEALTH_CHECK);
}

static void a_cause_is_cleared_only_if_it_was_looked_at_or_is_excused(NO_STATE)
{
	static const struct {
		const char *cause, *group, *ports;
		bool is_cleared, under_the_same_policy;
	} rows[] = {
		{"port-down mlx5_0:1", "ports: [{}]", "ok", true, true},
		{"port-down mlx5_0:1", "ports: []", "down", false, false},
		{"port-down mlx5_0:1", "name: after-a-reboot", "down ok", false, false},
		{"port-down mlx5_0:1", "ports: [{count: 1}]", "down ok", false, true},
		{"port-down mlx5_0:1", "ports: [{match: {name: mlx5_1}}]", "down ok", false, false},
		{"port-down mlx5_0:1", "ports: [{use: ignore}]", "down", true, true},
		{"port-down mlx5_0:1", "ports: [{}], severity: {port-down: warn}", "down", true, true},
		{"port-down renamed:1", "ports: [{}]", "ok", true, true},
		{"port-rate mlx5_0:1", "ports: [{}]", "slow", false, true},
		{"port-rate mlx5_0:1", "ports: [{rate: 10}]", "slow", true, true},
		{"firmware mlx5_0", "ports: [{}]", "ok", false, true},
		{"firmware mlx5_0 as " POLICY_CHANGED, "ports: [{}]", "ok", true, true},
		{"port-rate mlx5_0:1 as " POLICY_CHANGED, "ports: []", "down", false, false},
		{"ofed is", "ports: [{}]", "ok", false, true},
		{"port-missing found", "ports: [{}]", "ok", false, false},
		{"port-missing found", "ports: [{}]", "ok ok", true, true},
		{"port-missing found 1 port, but 3 since the boot", "ports: [{}]", "ok ok", false, false},
		{"port-missing found 1 port, but 3 since the boot", "ports: [{}]", "ok ok ok", true, true},
		{"port-missing found", "ports: [{count: 1}]", "ok", true, true},
		{"newer-code x", "ports: []", "", true, true},
	};

	foreach (rows) {
		const struct policy *policy = policy_from(formatted("{version: 1, groups: [{%s}]}", row->group));
		struct severities severities = policy_severities(policy, policy->groups.items, "n1", 0);
		struct reason cause = reason_parse(formatted("fabric: %s x (job 1)", row->cause));
		struct judgement judgement;
		struct recovery_check check = {policy->groups.items, &severities, node_from(row->ports),
					       &judgement,	     false,	  1};

		judge_node(check.group, &severities, check.facts, &judgement);
		expect_number(formatted("%s under %s", row->cause, row->group),
			      recovery_cause_is_cleared(&cause, &check), row->is_cleared);
		check.policy_is_the_same = true;
		expect_number(formatted("%s, still under %s", row->cause, row->group),
			      recovery_cause_is_cleared(&cause, &check), row->under_the_same_policy);
		judgement_free(&judgement);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_node_returns_only_by_the_whole_rule),
		TEST(health_looks_only_at_nodes_in_service_or_drained_by_us),
		TEST(a_cause_is_cleared_only_if_it_was_looked_at_or_is_excused),
		TEST(a_pass_needs_an_answer_about_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
