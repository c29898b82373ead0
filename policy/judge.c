#include "policy/judge.h"

#include <stdlib.h>

#include "policy/address.h"
#include "policy/checks.h"
#include "policy/counters.h"
#include "policy/gpudirect.h"
#include "policy/known_cables.h"
#include "policy/match.h"
#include "policy/policy_change.h"
#include "policy/roce.h"
#include "policy/seen_ports.h"

/* How far a port is from meeting its rule. */
enum distance {
	MEETS,
	MAY_MEET,
	OUT_OF_POLICY,
	FAILS,
	IS_TRAINED, /* it has a cable, but is not active */
	IS_DOWN,
};

struct candidate {
	size_t index;
	enum distance distance;
	bool is_dead;
	bool lacks_address; /* such as the rule's other ports have */
	bool was_given;	    /* it worked under the last good policy, and falls short only of the new one */
	struct findings findings;
};

struct judge {
	const struct group *group;
	const struct policy_change *change;
	const struct severities *severities;
	const struct node_facts *facts;
	struct judgement *judgement;
	struct counter_watch watch;
};

static bool is_unproven(const struct port_facts *port)
{
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (probe_kinds[kind].scope == SCOPE_DEVICE && port->probes[kind].outcome >= PROBE_FAILED)
			return true;
	return !port_is_active(port) || port->attempt.outcome != PROBE_PASSED;
}

static enum distance distance_of(const struct port_facts *port, const struct findings *findings)
{
	switch (findings_severity(findings)) {
	case SEVERITY_FAIL:
		return port_is_active(port) ? FAILS : port->link.state > PORT_DOWN ? IS_TRAINED : IS_DOWN;
	case SEVERITY_DRAIN:
		return is_unproven(port) ? FAILS : OUT_OF_POLICY;
	case SEVERITY_UNKNOWN:
		return MAY_MEET;
	default:
		/* A site that lowers port-down to a warning does not make the port work. */
		return is_unproven(port) ? OUT_OF_POLICY : MEETS;
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	/* Whatever a site lets pass, a dead port must not take the place of a live one and hide its faults. */
	if (a->is_dead != b->is_dead)
		return a->is_dead ? 1 : -1;
	if (a->distance != b->distance)
		return a->distance < b->distance ? -1 : 1;
	if (a->findings.count != b->findings.count)
		return a->findings.count < b->findings.count ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* `rule` is NULL for findings about no port. Returns whether any is due to a change of the policy. */
static bool weigh(const struct judge *judge, const struct port_rule *rule, struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		findings->items[i].concerns_every_job = rule && rule_concerns_every_job(rule);
		findings->items[i].is_of_storage_alone = rule && rule->use == USE_HEALTH && !rule->is_implied;
	}
	severities_apply(judge->severities, findings);
	return policy_change_excuse(judge->change, findings);
}

static void check_count(const struct judge *judge, const struct port_rule *rule, size_t found, size_t in_doubt)
{
	char observed[16], expected[16], match[160], first_gone[80], why[160];
	size_t gone = rule->count == NOT_KNOWN
			      ? seen_ports_gone(judge->facts, judge->group, rule, first_gone, sizeof(first_gone))
			      : 0;
	size_t without_count = found + gone == 0 && !rule->is_implied ? 1 : found + gone;
	size_t needed = rule->count != NOT_KNOWN ? (size_t)rule->count : without_count;
	struct findings missing = {0};

	if (found + in_doubt >= needed)
		return;
	match_describe(&rule->match, found, match, sizeof(match));
	TEXT_FORMAT(observed, "%zu", found);
	TEXT_FORMAT(expected, ">=%zu", needed);
	if (gone)
		TEXT_FORMAT(why, "but %zu since the boot: %s%s is gone", needed, gone > 1 ? "among others, " : "",
			    first_gone);
	else
		TEXT_FORMAT(why, "the policy wants %zu", needed);

	struct finding *finding =
		findings_add(&missing, CODE_PORT_MISSING, NULL, observed, expected, "found %s, %s", match, why);

	for (size_t i = 0; i < judge->facts->port_count; i++)
		if (!judge->judgement->ports[i].rule && !judge->facts->ports[i].is_link_layer_unread &&
		    match_port(&rule->match, &judge->facts->ports[i]) == MATCH_CANNOT_TELL)
			finding->severity = SEVERITY_UNKNOWN;
	bool is_excused = weigh(judge, rule, &missing);

	judge->judgement->lacks_job_port |= rule_serves_jobs(rule) && !is_excused;
	findings_append(&judge->judgement->findings, &missing);
	findings_free(&missing);
}

static bool has_roce_address(const struct port_facts *port)
{
	return port_is_active(port) && port->link_layer == LINK_LAYER_ETHERNET && port->link.gid.table_known &&
	       port->link.gid.index != NOT_KNOWN;
}

/*
 * A rail that loses its IP address keeps its link-local GIDs, and a job that is given it hangs. But a fabric may
 * run on those alone, beside a slower port that has an address.
 */
static bool lacks_the_others_address(const struct judge *judge, const struct port_rule *rule,
				     const struct port_facts *port)
{
	size_t routable = 0, link_local = 0;

	if (!rule_serves_jobs(rule) || !has_roce_address(port) || !gid_is_link_local(port->link.gid.address))
		return false;
	for (size_t i = 0; i < judge->facts->port_count; i++) {
		const struct port_facts *other = &judge->facts->ports[i];

		if (judge->judgement->ports[i].rule != rule || !has_roce_address(other))
			continue;
		if (gid_is_link_local(other->link.gid.address))
			link_local++;
		else
			routable += other->link.rate_mbps >= port->link.rate_mbps;
	}
	return routable >= link_local;
}

static struct candidate examine(const struct judge *judge, const struct port_rule *rule, size_t index)
{
	const struct port_facts *port = &judge->facts->ports[index];
	struct candidate candidate = {.index = index, .is_dead = port_is_dead(port)};

	port_check(rule, port, &candidate.findings);
	counters_check(&judge->watch, port, &candidate.findings);
	roce_qos_check(rule, port, &candidate.findings);
	candidate.lacks_address =
		judge->severities->of[CODE_GID] != SEVERITY_IGNORE && lacks_the_others_address(judge, rule, port);
	if (candidate.lacks_address)
		findings_add(
			&candidate.findings, CODE_GID, port->label, "link-local", "a routable address",
			"%s has only a link-local address, unlike the rule's other ports, so jobs don't get it",
			port->label)
			->severity = SEVERITY_WARN;

	bool is_excused = weigh(judge, rule, &candidate.findings);

	candidate.distance = distance_of(port, &candidate.findings);
	if (candidate.lacks_address && candidate.distance < OUT_OF_POLICY)
		candidate.distance = OUT_OF_POLICY;
	candidate.was_given = is_excused && candidate.distance == OUT_OF_POLICY &&
			      policy_change_had_working(judge->change, port->label);
	return candidate;
}

static enum port_status status_of(const struct port_rule *rule, const struct port_facts *port,
				  enum distance distance, bool is_needed)
{
	if (!is_needed && distance > MAY_MEET)
		return PORT_SPARE;
	if (distance >= FAILS)
		return PORT_FAULTY;
	return is_unproven(port) || match_is_in_doubt(rule, port) ? PORT_UNPROVEN : PORT_WORKING;
}

static bool may_own(const struct port_rule *rule, const struct port_facts *port)
{
	return port->is_link_layer_unread && rule->use != USE_IGNORE && match_port(&rule->match, port) != MATCH_NO;
}

static void judge_rule(const struct judge *judge, const struct port_rule *rule)
{
	const struct node_facts *facts = judge->facts;
	struct judgement *judgement = judge->judgement;
	struct candidate *candidates = memory_new(facts->port_count, sizeof(*candidates));
	size_t found = 0, in_doubt = 0;

	for (size_t i = 0; i < facts->port_count; i++) {
		if (judgement->ports[i].rule == rule)
			candidates[found++] = examine(judge, rule, i);
		/* It may be a sound one, and make a bad one a spare. */
		in_doubt += may_own(rule, &facts->ports[i]);
	}
	qsort(candidates, found, sizeof(*candidates), compare_candidates);
	for (size_t rank = 0; rank < found; rank++) {
		struct candidate *candidate = &candidates[rank];
		const struct port_facts *port = &facts->ports[candidate->index];
		bool is_needed = rule->is_implied
					 ? port->has_worked
					 : rule->count == NOT_KNOWN || rank + in_doubt < (size_t)rule->count;
		enum port_status status =
			status_of(rule, port, candidate->distance, is_needed || candidate->was_given);

		bool is_reported = status != PORT_SPARE;

		if (candidate->lacks_address && status == PORT_WORKING)
			status = PORT_SPARE;
		judgement->ports[candidate->index].status = status;
		judgement->lacks_job_port |= is_needed && rule_serves_jobs(rule) && status != PORT_WORKING;
		if (is_reported)
			findings_append(&judgement->findings, &candidate->findings);
		findings_free(&candidate->findings);
	}
	check_count(judge, rule, found, in_doubt);
	free(candidates);
}

/* After the rules, which can't count it. To jobs it is a port that gave no answer. */
static void judge_unread_port(const struct judge *judge, size_t index, struct findings *findings)
{
	const struct port_facts *port = &judge->facts->ports[index];
	const struct port_rules *rules = &judge->group->rules;
	struct port_judgement *judged = &judge->judgement->ports[index];

	for (const struct port_rule *rule = rules->items; rule < rules->items + rules->count; rule++)
		if (may_own(rule, port) && !(judged->rule && rule_serves_jobs(judged->rule)))
			*judged = (struct port_judgement){rule, PORT_UNPROVEN};
	attempt_check(&port->attempt, NULL, findings);
}

static void check_link_layers(const struct judge *judge, struct findings *findings)
{
	const struct port_facts *first = NULL;

	for (size_t i = 0; i < judge->facts->port_count; i++) {
		const struct port_facts *port = &judge->facts->ports[i];

		if (judge->judgement->ports[i].status != PORT_WORKING ||
		    !rule_serves_jobs(judge->judgement->ports[i].rule))
			continue;
		if (!first)
			first = port;
		if (port->link_layer != first->link_layer) {
			findings_add(findings, CODE_MIXED_LINK_LAYERS, port->label,
				     link_layer_name(port->link_layer), link_layer_name(first->link_layer),
				     "%s is %s and %s is %s, and jobs get both", first->label,
				     link_layer_name(first->link_layer), port->label,
				     link_layer_name(port->link_layer));
			return;
		}
	}
}

void judge_node(const struct group *group, const struct severities *severities, const struct node_facts *facts,
		struct judgement *judgement)
{
	judge_node_after(NULL, group, severities, facts, judgement);
}

void judge_node_after(const struct policy_change *change, const struct group *group,
		      const struct severities *severities, const struct node_facts *facts,
		      struct judgement *judgement)
{
	struct judge judge = {group, change, .severities = severities, .facts = facts, .judgement = judgement};
	struct findings of_node = {0};

	*judgement = (struct judgement){.ports = memory_new(facts->port_count, sizeof(*judgement->ports))};
	counter_watch_plan(&group->settings, &judge.watch);
	attempt_check(&facts->survey, NULL, &of_node);
	if (facts->survey.outcome == PROBE_PASSED) {
		for (size_t i = 0; i < facts->port_count; i++)
			judgement->ports[i].rule = match_owner(group, &facts->ports[i]);
		for (size_t i = 0; i < group->rules.count; i++)
			if (group->rules.items[i].use != USE_IGNORE)
				judge_rule(&judge, &group->rules.items[i]);
		for (size_t i = 0; i < facts->port_count; i++)
			if (facts->ports[i].is_link_layer_unread)
				judge_unread_port(&judge, i, &of_node);
		check_link_layers(&judge, &of_node);
		roce_arp_check(facts, judgement, &of_node);
		gpudirect_check(group, facts, judgement, &of_node);
		stack_check(&group->stack, &facts->stack, &of_node);
		probes_check(SCOPE_NODE, facts->probes, NULL, &of_node);
		dat_conf_check(&facts->dapl, &of_node);
	}
	weigh(&judge, NULL, &of_node);
	findings_append(&judgement->findings, &of_node);
	findings_free(&of_node);
	findings_take_cables(&judgement->findings, facts);
}

void judgement_free(struct judgement *judgement)
{
	findings_free(&judgement->findings);
	free(judgement->ports);
	judgement->ports = NULL;
}
