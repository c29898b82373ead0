/*
 * Slurm's database, through sacct and sacctmgr: their options have stayed the same over the releases, where the
 * library's structures have not. Each runs in a child with a deadline.
 */
#pragma once

#include "policy/why/slurm_rows.h"
#include "util/error.h"

/* Every start of the jobs that `job` names. The rows' texts lie in the arena. */
bool accounting_ask_job(const char *job, bool with_steps, struct arena *arena, struct slurm_rows *rows,
			struct error *error);

/* The caller's own jobs of the last week, without steps. */
bool accounting_ask_own_jobs(struct arena *arena, struct slurm_rows *rows, struct error *error);

/* `job` is a row's label. */
bool accounting_set_system_comment(const char *job, const char *comment, struct error *error);
