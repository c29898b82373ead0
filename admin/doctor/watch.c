/* Would `fabric-check watch` help here? Every node may ask at once, so this loads no nodes. */
#include "admin/doctor/doctor.h"

#define ENABLE_IT "beside slurmctld: systemctl enable --now fabric-check-watch"

/* From here on, a failing node's loads of all nodes are megabytes each. */
enum { MANY_NODES = 1000 };

void check_watch(const struct doctor *doctor)
{
	struct error ignored;
	struct policy *policy = policy_load(doctor->line.policy, &ignored);
	size_t nodes = installation_largest_partition();
	bool drains_by_watch = policy && policy->drain.by == DRAIN_BY_WATCH;

	if (drains_by_watch)
		doctor_note(doctor, VERDICT_PASS, ENABLE_IT,
			    "the policy leaves drains to watch; fabric-check status says if it does not answer");
	else if (policy && policy->notify)
		doctor_note(doctor, VERDICT_PASS, ENABLE_IT, "the policy has notify, which only watch runs");
	if (nodes >= MANY_NODES && !drains_by_watch)
		doctor_note(
			doctor, VERDICT_PASS, ENABLE_IT ", and put drain: {by: watch} in the policy",
			"a partition has %zu nodes, and each that drains itself loads them all; watch would spare "
			"the controller that",
			nodes);
	else if (!drains_by_watch && (!policy || !policy->notify))
		doctor_note(doctor, VERDICT_PASS, NULL,
			    "is optional here; it starts waiting jobs sooner after an outage, and can notify you");
	policy_free(policy);
}
