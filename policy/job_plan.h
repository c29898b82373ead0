/* What to do to a job: whether and how it is stopped, who warns it, and whether it can do without a node. */
#pragma once

#include "policy/job.h"
#include "policy/job_note.h"

/* A job as slurmctld sees it. */
struct slurm_job {
	bool is_pending, is_running, is_suspended, is_batch;
	int restarts;
	struct job_note note;
};

bool job_has_nodes(const struct slurm_job *seen);

enum stop_state {
	STOP_NOT_TRIED,
	STOP_REQUEUED,
	STOP_HELD,
	STOP_CANCELLED,
	STOP_ALREADY_STOPPED, /* by another of its nodes, or by its owner */
	STOP_LET_RUN,	      /* its requeues are used up, and the policy says run */
	STOP_UNREACHABLE,
};

struct stop_plan {
	enum stop_state step;
	int requeues; /* ours, before this step */
};

/* For a job that a fault should keep from starting. `seen` is its leader. */
struct stop_plan stop_plan(const struct job *job, const struct slurm_job *seen, const struct drain_rules *rules);
const char *stop_state_text(enum stop_state state);

/* A cause that a thousand nodes share should make one line. A node that does not print at once prints if its note
 * stays. */
struct warning_plan {
	bool writes_note, prints_anyway, prints_without_note;
};

struct warning_plan warning_plan(const struct job *job, const struct slurm_job *seen);

struct node_resources {
	uint64_t cpus, memory_mb;
	const char *features, *gres;
};

/* Slurm won't test a job that is still completing. So a node counts if it surely serves where `own` did. */
bool node_can_stand_in(const struct node_resources *other, const struct node_resources *own,
		       const struct node_resources *needed);
