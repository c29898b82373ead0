/* Whether a job can do without one of its nodes. A node reads a bounded number of others, and never all. */
#pragma once

#include <slurm/slurm.h>

#include "controller/cluster.h"
#include "policy/job.h"

/*
 * The sizes come from `allocated`, since the record of a completing job counts only the nodes that it still holds.
 * False in doubt. Use a child.
 */
bool job_has_stand_ins(const slurm_job_info_t *job, const struct job *allocated, const char *node);

/* The same where all nodes are at hand, for a job that has left its nodes. None that has posted a fault counts. */
bool job_has_stand_ins_in(const struct cluster *cluster, const partition_info_msg_t *partitions,
			  const slurm_job_info_t *job, const char *node);
