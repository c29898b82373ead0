/*
 * Runs one job of a sweep, through srun, so that the site's filters and limits apply as to any other.
 *
 * No job outlives us. srun gets SIGTERM when we end in any way, and afterwards we look for the job, by a name that
 * no other has, and cancel it.
 */
#pragma once

#include <signal.h>

#include "policy/sweep.h"

struct sweep_launch {
	const struct sweep_job *job;
	const char *const *task; /* the path and its arguments; ends with NULL */
	int wait_s;
	const volatile sig_atomic_t *is_interrupted;
	void (*on_error_line)(void *context, char *line); /* of srun and of the tasks, made printable */
	void *context;
};

struct sweep_run {
	char *output;	  /* the tasks' standard output, terminated */
	bool is_known;	  /* Slurm said what became of the job, or that there was none */
	bool was_refused; /* by its partition */
	uint32_t id;	  /* 0 if there was none */
	char *nodes;	  /* NULL if it did not start */
};

/* False if srun could not be started. Free the run either way. */
bool sweep_job_run(const struct sweep_launch *launch, struct sweep_run *run, struct error *error);
void sweep_run_free(struct sweep_run *run);
