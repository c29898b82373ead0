#include "policy/exclusion.h"

#include <sys/param.h>

static bool is_alike_if_needed(const char *needed, const char *a, const char *b)
{
	return !needed || text_equal(a ? a : "", b ? b : "");
}

bool node_can_stand_in(const struct node_resources *other, const struct node_resources *own,
		       const struct node_resources *needed)
{
	return other->cpus >= MIN(own->cpus, needed->cpus) &&
	       other->memory_mb >= MIN(own->memory_mb, needed->memory_mb) &&
	       other->tmp_disk_mb >= MIN(own->tmp_disk_mb, needed->tmp_disk_mb) &&
	       other->sockets >= MIN(own->sockets, needed->sockets) &&
	       other->cores >= MIN(own->cores, needed->cores) &&
	       other->threads >= MIN(own->threads, needed->threads) &&
	       is_alike_if_needed(needed->features, own->features, other->features) &&
	       is_alike_if_needed(needed->gres, own->gres, other->gres);
}

bool node_is_up_for_job(const struct slurm_node *node, bool job_has_reservation)
{
	return node_is_in_service(node) && !node->is_future && !node->is_unanswering && !node->is_powered_down &&
	       !node->is_rebooting && (job_has_reservation || !(node->is_reserved || node->is_in_maintenance));
}

int64_t exclusion_lifetime_s(const struct policy *policy, const struct settings *settings, bool node_has_fault)
{
	return policy && settings->mode == MODE_ENFORCE && node_has_fault ? policy->jobs.max_wait_ms / 1000 : 0;
}
