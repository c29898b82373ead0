/* Whether a requeued job can do without a node that stays in service, and for how long it must. */
#pragma once

#include "policy/policy.h"
#include "policy/slurm_node.h"

struct node_resources {
	uint64_t cpus, memory_mb;
	const char *features, *gres;
	uint64_t tmp_disk_mb, sockets, cores, threads;
};

/* Slurm won't test a job that is still completing. So a node counts if it surely serves where `own` did. */
bool node_can_stand_in(const struct node_resources *other, const struct node_resources *own,
		       const struct node_resources *needed);

bool node_is_up_for_job(const struct slurm_node *node, bool job_has_reservation);

/*
 * How long an exclusion of this node may stand, in seconds. Sound nodes may be busy for days, so it is no longer
 * than a job may wait, and it ends with its cause. `policy` may be NULL.
 */
int64_t exclusion_lifetime_s(const struct policy *policy, const struct settings *settings, bool node_has_fault);
