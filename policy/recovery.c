#include "policy/recovery.h"

enum health_step health_step_for(const struct slurm_node *node, bool is_admins_word)
{
	if ((node->is_down || node->is_drained) && !node_drain_is_ours_to_lift(node))
		return HEALTH_NOT_OURS;
	if (is_admins_word)
		return node->is_drained ? HEALTH_CHECK : HEALTH_NOT_DRAINED;
	/* Its jobs' prologs and epilogs look after it. */
	return node->is_busy ? HEALTH_BUSY : HEALTH_CHECK;
}

enum recovery recovery_decide(const struct resume_rule *rule, const struct recovery_facts *facts)
{
	if (rule->never)
		return RECOVERY_NEVER;
	if (facts->earlier_resumes >= MOST_RESUMES_IN_WINDOW)
		return RECOVERY_KEEPS_RELAPSING;
	if (facts->cause != CODE_COUNT && (code_table[facts->cause].traits & CODE_BETWEEN_NODES) &&
	    !facts->is_proved)
		return RECOVERY_NEEDS_PROOF;
	return facts->passes >= rule->passes && facts->healthy_ms >= rule->hold_ms ? RECOVERY_NOW
										   : RECOVERY_TOO_SOON;
}

bool recovery_is_pass(const struct findings *findings, enum code cause)
{
	for (const struct finding *at = findings->items; at < findings->items + findings->count; at++)
		if (at->severity >= SEVERITY_DRAIN || code_table[at->code].severity == SEVERITY_UNKNOWN ||
		    at->code == CODE_PORT_DOWN || at->code == CODE_PORT_MISSING ||
		    (at->code == cause && at->severity == SEVERITY_UNKNOWN))
			return false;
	return true;
}
