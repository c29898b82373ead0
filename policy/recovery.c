#include "policy/recovery.h"

#include <sys/param.h>

#include "policy/counters.h"

enum health_step health_step_for(const struct slurm_node *node, bool is_admins_word, bool knows_fault)
{
	if (!node_is_in_service(node))
		return node_drain_is_ours_to_lift(node) ? HEALTH_CHECK : HEALTH_NOT_OURS;
	if (is_admins_word)
		return HEALTH_NOT_DRAINED;
	/* Its jobs' prologs and epilogs look after it. But a failing node runs jobs too, and may never be idle. */
	return node->is_busy && !knows_fault ? HEALTH_BUSY : HEALTH_CHECK;
}

bool recovery_needs_proof(const struct recovery_facts *facts)
{
	return facts->cause != CODE_COUNT && (code_table[facts->cause].traits & CODE_BETWEEN_NODES) &&
	       !facts->is_proved;
}

enum recovery recovery_decide(const struct resume_rule *rule, const struct recovery_facts *facts)
{
	if (rule->never)
		return RECOVERY_NEVER;
	if (facts->earlier_resumes >= MOST_RESUMES_IN_WINDOW)
		return RECOVERY_KEEPS_RELAPSING;

	bool is_untested = recovery_needs_proof(facts);

	if (is_untested && (facts->is_disproved || !facts->link_test_works))
		return RECOVERY_NEEDS_PROOF;
	if (is_untested && facts->probation_in_ms > 0)
		return RECOVERY_TOO_SOON_FOR_PROBATION;
	if (facts->passes < rule->passes || facts->healthy_ms < rule->hold_ms)
		return RECOVERY_TOO_SOON;
	return is_untested ? RECOVERY_ON_PROBATION : RECOVERY_NOW;
}

bool recovery_is_pass(const struct findings *findings, enum code cause)
{
	for (const struct finding *at = findings->items; at < findings->items + findings->count; at++) {
		bool must_be_judged = at->code == cause || (code_table[at->code].traits & CODE_NO_LINK);

		if (at->severity >= SEVERITY_DRAIN || code_table[at->code].severity == SEVERITY_UNKNOWN ||
		    (must_be_judged && at->severity == SEVERITY_UNKNOWN))
			return false;
	}
	return true;
}

/* Whether the policy still has the key that makes this finding. `rule` is NULL for the node as a whole. */
static bool is_looked_for(enum code code, const struct recovery_check *check, const struct port_rule *rule)
{
	const struct group *group = check->group;

	switch (code) {
	case CODE_MODULE:
		return group->stack.modules.count;
	case CODE_OFED:
		return group->stack.ofed.count;
	case CODE_RDMA_CORE:
		return group->stack.rdma_core.count;
	case CODE_NO_GROUP:
		return true;
	case CODE_PORT_RATE:
		return rule && rule->rate_mbps != NOT_KNOWN;
	case CODE_PORT_WIDTH:
		return rule && rule->lanes != NOT_KNOWN;
	case CODE_PORT_MTU:
		return rule && rule->mtu_bytes != NOT_KNOWN;
	case CODE_PKEY:
		return rule && rule->pkey != NOT_KNOWN;
	case CODE_IPOIB:
		return rule && rule->ipoib;
	case CODE_FIRMWARE:
		return rule && rule->firmware.count;
	case CODE_LINK_ERRORS:
		return rule && group->settings.counters.count;
	case CODE_UCX:
		return rule && (group->consumers & BIT(CONSUMER_UCX));
	case CODE_DAPL:
		return rule && (group->consumers & BIT(CONSUMER_DAPL));
	default:
		return rule;
	}
}

static bool is_subject(const struct reason *cause, const struct port_facts *port)
{
	return text_equal(cause->subject, port->label) || text_equal(cause->subject, port->device.name);
}

static bool ports_show_it_gone(const struct reason *cause, const struct recovery_check *check)
{
	const struct port_facts *ports = check->facts->ports;
	bool subject_is_here = false;
	size_t judged_count = 0;

	for (size_t i = 0; i < check->facts->port_count; i++) {
		subject_is_here |= is_subject(cause, &ports[i]);
		judged_count += check->judgement->ports[i].status != PORT_UNJUDGED;
	}

	/* After a reboot, a rule without a count no longer knows of a card that is gone. */
	size_t gone = cause->code == CODE_PORT_MISSING ? MAX(cause->ports_gone, 1) : 0;
	bool all_are_back = judged_count >= MAX(check->ports_at_drain + gone, cause->ports_seen);

	/* A card that was replaced may have another name, so then any port speaks for it. */
	for (size_t i = 0; i < check->facts->port_count; i++) {
		const struct port_judgement *judged = &check->judgement->ports[i];

		if (!judged->rule || (subject_is_here && !is_subject(cause, &ports[i])))
			continue;

		bool has_count = judged->rule->count != NOT_KNOWN;
		bool works = judged->status == PORT_WORKING && (subject_is_here || has_count || all_are_back);
		bool can_be_spared = judged->status == PORT_SPARE && has_count && check->policy_is_the_same;

		if ((subject_is_here && judged->rule->use == USE_IGNORE) || can_be_spared ||
		    (works && (check->policy_is_the_same || is_looked_for(cause->code, check, judged->rule))))
			return true;
	}
	return false;
}

static bool judges_any_port(const struct recovery_check *check)
{
	for (size_t i = 0; i < check->facts->port_count; i++)
		if (check->judgement->ports[i].status == PORT_WORKING)
			return true;
	return check->facts->port_count == 0;
}

int64_t recovery_watch_ms(enum code cause, const struct settings *settings)
{
	struct counter_watch watch;
	int64_t longest_ms = 0;

	counter_watch_plan(settings, &watch);
	for (size_t i = 0; i < watch.count; i++)
		if (watch.items[i].name && cause == (i == FLAP_INDEX ? CODE_LINK_FLAP : CODE_LINK_ERRORS))
			longest_ms = MAX(longest_ms, watch.items[i].period_ms);
	return longest_ms;
}

bool recovery_cause_is_cleared(const struct reason *cause, const struct recovery_check *check)
{
	const struct findings *findings = &check->judgement->findings;

	if (cause->code == CODE_COUNT || (cause->is_from_policy_change && judges_any_port(check)) ||
	    check->severities->of[cause->code] < MIN(code_table[cause->code].severity, SEVERITY_DRAIN))
		return true;
	if (cause->code == CODE_SITE_CHECK)
		return site_check_named(&check->group->site_checks, cause->subject);
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == cause->code && !check->policy_is_the_same)
			return false;
	return is_looked_for(cause->code, check, NULL) || ports_show_it_gone(cause, check);
}
