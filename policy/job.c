#include "policy/job.h"

bool job_is_on_one_node(const struct job *job)
{
	return job->node_count == 1 && !job->is_heterogeneous;
}

bool job_starts_here(const struct job *job)
{
	return job->rank == 0 && job->id == job->leader_id;
}

enum level level_choose(const struct job *job, const struct settings *settings, const char **remark)
{
	const struct checks *checks = &settings->checks;
	bool is_large = checks->full_from_nodes != NOT_KNOWN && job->node_count >= (size_t)checks->full_from_nodes;
	bool is_allowed = checks->allowed_levels & BIT(job->asked_level);

	if (settings->mode == MODE_OFF || job->is_roots_sweep || (job->asked_level == LEVEL_OFF && is_allowed))
		return LEVEL_OFF;
	if (job->asked_level == LEVEL_OFF)
		*remark = is_large ? "the policy does not allow --fabric-check=off"
				   : "the policy does not allow --fabric-check=off, so the quick check ran";
	if (is_large || (job->asked_level == LEVEL_FULL && is_allowed))
		return LEVEL_FULL;
	if (job->asked_level == LEVEL_FULL)
		*remark = "the policy does not allow --fabric-check=full, so the quick check ran";
	return LEVEL_QUICK;
}

bool job_gets_link_test(const struct job *job, const struct group *group)
{
	const char *remark;

	return job->node_count > 1 && group && group->settings.checks.link_test && group_has_job_ports(group) &&
	       level_choose(job, &group->settings, &remark) == LEVEL_QUICK;
}
