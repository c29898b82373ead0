/* What runs on a node before and after a job. Neither fails for an error: Slurm would drain the node for it. */
#pragma once

#include "policy/job.h"

/* The caller frees job->nodes. */
bool job_from_environment(struct job *job, struct error *error);

void prolog_run(const struct job *job, const char *policy_path, const char *sysroot);

/* Returns 0, or EXIT_FAIL_EPILOG on a node that is drained already. */
int epilog_run(const struct job *job, const char *policy_path, const char *sysroot);
