/* The quick check's steps without its children, whose paths the fuzzer could not follow. */
#include "tests/fuzz/node.h"

#include "policy/export.h"
#include "policy/match.h"
#include "policy/reason.h"
#include "policy/response.h"
#include "probe/counters.h"
#include "probe/link.h"
#include "probe/pcie.h"
#include "probe/stack.h"
#include "probe/survey.h"
#include "tests/fuzz/support.h"

void finding_check(const struct finding *finding)
{
	char reason[512];

	REQUIRE(is_one_line(finding->port) && is_one_line(finding->observed) && is_one_line(finding->expected));
	reason_format(finding, 4711, false, reason, sizeof(reason));
	REQUIRE(is_one_line(reason) && reason_code(reason) == finding->code);
}

static void read_port(struct sysfs *sysfs, const struct group *group, struct port_facts *port)
{
	const struct port_rule *rule = match_owner(group, port);
	struct counter_watch watch;

	if (!rule || rule->use == USE_IGNORE)
		return;
	link_read(sysfs, rule, port);
	ipoib_read(sysfs, rule, port);
	pcie_read(sysfs, &port->device);
	counter_watch_plan(&group->settings, &watch);
	counters_read(sysfs, &watch, port);
	port->attempt.outcome = PROBE_PASSED;
	REQUIRE(port->link.rate_mbps >= NOT_KNOWN && port->link.lanes >= NOT_KNOWN);
}

static struct node_facts read_facts(const struct group *group)
{
	struct node_facts facts = {.survey.outcome = PROBE_PASSED};
	struct sysfs sysfs;

	REQUIRE(sysfs_open(&sysfs, "tree"));
	survey_ports(&sysfs, group, &facts);
	stack_read(&sysfs, group, true, &facts);
	for (size_t i = 0; i < facts.port_count; i++)
		read_port(&sysfs, group, &facts.ports[i]);
	sysfs_close(&sysfs);
	return facts;
}

/* The result file has one setting a line. */
static void check_settings(const struct export_inputs *inputs,
			   void (*plan)(const struct export_inputs *, struct variables *))
{
	struct variables variables = {0};

	plan(inputs, &variables);
	for (size_t i = 0; i < variables.count; i++) {
		const struct variable *variable = &variables.items[i];

		REQUIRE(text_is_identifier(variable->name) && variable->value[0] &&
			!strpbrk(variable->value, "\r\n"));
	}
	variables_free(&variables);
}

void node_check(const struct policy *policy, const struct group *group)
{
	struct severities severities = policy_severities(policy, group, "cn001", 20270101);
	struct node_facts facts = read_facts(group);
	struct judgement judgement = {0};
	struct agreement agreement;
	struct export_inputs inputs = {group, &agreement, &facts, &judgement};

	judge_node(group, &severities, &facts, &judgement);
	agreement_for_fabric(policy, group, &agreement);
	agreement_check(&agreement, &judgement.findings);
	check_settings(&inputs, export_plan);
	check_settings(&inputs, export_expectations);
	for (size_t i = 0; i < judgement.findings.count; i++)
		finding_check(&judgement.findings.items[i]);

	struct response outcome = response_decide(&group->settings, &judgement.findings, facts.stack.uptime_ms);

	REQUIRE(!outcome.drain_for || (group->settings.mode == MODE_ENFORCE &&
				       !(code_table[outcome.drain_for->code].traits & CODE_NEVER_DRAINS)));
	agreement_free(&agreement);
	judgement_free(&judgement);
	free(facts.ports);
}
