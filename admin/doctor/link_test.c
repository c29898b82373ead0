/* Does the link test work from this node? Only its jobs can show that, so this reads what they left. */
#include "record/link_test.h"
#include "admin/doctor/doctor.h"
#include "util/contract.h"

static void judge(const struct doctor *doctor, const struct checks *checks)
{
	struct meetings meetings = link_test_load(&(struct state){STATE_READ, STATE_DIRECTORY, doctor->node});

	if (!checks->link_test)
		doctor_note(doctor, VERDICT_PASS, NULL, "is off, so only a full check crosses a cable");
	else if (!doctor->slurm.setup.prologs_see_whole_job)
		doctor_note(doctor, VERDICT_WARN, "add Alloc to PrologFlags in slurm.conf",
			    "does not run, as a job's prologs do not start together");
	else if (meetings.misses)
		doctor_note(
			doctor, VERDICT_WARN,
			doctor_change("open TCP ports %d to %d between the nodes, unless those were off or older",
				      checks->tcp_ports.first, checks->tcp_ports.last),
			"met no other node in this node's last job: %s", meetings.trouble);
	else if (meetings.met_ms)
		doctor_note(doctor, VERDICT_PASS, NULL, "met other nodes in this node's last job");
	else
		doctor_note(
			doctor, VERDICT_PASS, NULL,
			"needs TCP ports %d to %d open between the nodes; root sees here how the last job's went",
			checks->tcp_ports.first, checks->tcp_ports.last);
}

void check_link_test(const struct doctor *doctor)
{
	struct error ignored;
	struct policy *policy = policy_load(doctor->line.policy, &ignored);
	const struct group *group = policy ? policy_group_of(policy, doctor->node) : NULL;

	if (group && group_has_job_ports(group) && group->settings.mode != MODE_OFF)
		judge(doctor, &group->settings.checks);
	else
		doctor_note(doctor, VERDICT_PASS, NULL,
			    "does not run on this node, which has no job ports to check");
	policy_free(policy);
}
