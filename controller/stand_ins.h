/* Whether a job can do without one of its nodes. It reads a bounded number of single nodes, and never all. */
#pragma once

#include <slurm/slurm.h>

#include "policy/job.h"

/*
 * The sizes come from `allocated`, since the record of a completing job counts only the nodes that it still holds.
 * False in doubt. Use a child.
 */
bool job_has_stand_ins(const slurm_job_info_t *job, const struct job *allocated, const char *node);
