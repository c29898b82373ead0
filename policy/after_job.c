#include "policy/after_job.h"

#include <sys/param.h>

#include "policy/known_cables.h"

/* A switch that reboots takes a link down once or twice. */
enum { DROPS_THAT_ARE_A_FLAP = 3 };

void after_job_keep_findings(struct findings *findings)
{
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (code_table[findings->items[i].code].traits & CODE_AFTER_JOB)
			findings->items[kept++] = findings->items[i];
	findings->count = kept;
}

static bool has_flap_finding(const struct findings *findings, const char *port)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == CODE_LINK_FLAP && text_equal(findings->items[i].port, port))
			return true;
	return false;
}

/* Whether enough other ports meet its rule. A policy that changed under the job may have none for it. */
static bool can_be_spared(const struct judgement *judgement, size_t port_count, size_t index)
{
	const struct port_rule *rule = judgement->ports[index].rule;
	int others = 0;

	for (size_t i = 0; i < port_count; i++)
		others += i != index && judgement->ports[i].rule == rule &&
			  judgement->ports[i].status == PORT_WORKING;
	return !rule || (rule->count != NOT_KNOWN && others >= rule->count);
}

void after_job_judge_drops(const struct node_facts *facts, size_t port, int64_t drops, enum severity of_flap,
			   bool policy_limits_flaps, struct judgement *judgement)
{
	const char *label = facts->ports[port].label;
	bool is_fault = !policy_limits_flaps && drops >= DROPS_THAT_ARE_A_FLAP &&
			!facts->ports[port].link.drops_count_settings &&
			!can_be_spared(judgement, facts->port_count, port);
	char observed[32];

	TEXT_FORMAT(observed, "%lld", (long long)drops);
	if (of_flap != SEVERITY_IGNORE && !has_flap_finding(&judgement->findings, label))
		findings_add(&judgement->findings, CODE_LINK_FLAP, label, observed, "0",
			     "%s went down %s time%s during the job", label, observed, plural((size_t)drops))
			->severity = is_fault ? of_flap : MIN(of_flap, SEVERITY_WARN);
	findings_take_cables(&judgement->findings, facts);
}

/* Counters that a job can raise by itself only ever warn. */
bool after_job_breaks_transfers(enum code code, enum severity severity)
{
	if (code == CODE_COUNT || severity == SEVERITY_UNKNOWN)
		return false;
	return code == CODE_LINK_FLAP || (code == CODE_LINK_ERRORS && severity >= SEVERITY_DRAIN) ||
	       ((code_table[code].traits & CODE_AFTER_JOB) && (code_table[code].traits & CODE_MOVES_NO_BYTES));
}
