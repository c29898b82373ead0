/* What runs on a node before and after a job. Neither can fail: Slurm would drain the node for it. */
#pragma once

#include "policy/job.h"

/* The caller frees job->nodes. */
bool job_from_environment(struct job *job, struct error *error);

void prolog_run(const struct job *job, const char *policy_path, const char *sysroot);
void epilog_run(const struct job *job, const char *policy_path, const char *sysroot);
