/*
 * What a job gets when a fault concerns it. A job that would complete without us completes with us: unless the
 * policy says `exhausted: hold` or `cancel`, a batch job is at worst delayed, for a bounded time.
 */
#pragma once

#include "policy/job.h"
#include "policy/job_note.h"
#include "policy/response.h"
#include "policy/slurm_setup.h"

/* A job as slurmctld sees it. Of a heterogeneous job, the leader, with the demands of all its components. */
struct slurm_job {
	bool is_pending, is_running, is_suspended, is_batch;
	bool is_completing;  /* still, from its last start */
	bool is_held;	     /* as we hold jobs, and not by an admin */
	bool is_in_prolog;   /* so that its script has not begun */
	bool script_is_here; /* this node is its batch host */
	bool may_requeue, is_cron, has_deadline, has_step_manager;
	bool names_bad_node;	     /* in its -w */
	bool reservation_needs_node; /* it has no other that could stand in for a bad one */
	bool refuses_updates;	     /* as a site's job_submit filter may */
	int restarts;
	int64_t submit_time;	 /* a requeue resets it */
	int64_t start_time;	 /* the earliest that it is allowed */
	int64_t time_limit_s;	 /* 0 for none */
	int64_t reservation_end; /* 0 for none */
	struct job_note note;
};

bool job_has_nodes(const struct slurm_job *seen);

enum stop_state {
	STOP_NOT_TRIED,

	STOP_REQUEUED,
	STOP_DELAYED, /* requeued, with a later start time */
	STOP_HELD,
	STOP_CANCELLED,
	STOP_ALREADY_STOPPED, /* by another of its nodes, or by its owner */

	/* With these it runs. */
	STOP_SPARED,
	STOP_INTERACTIVE,
	STOP_MAY_HAVE_BEGUN,
	STOP_NOT_REQUEUEABLE,
	STOP_ASKED_FOR_NODE,
	STOP_CANNOT_WAIT,
	STOP_REQUEUES_USED_UP,
	STOP_WAIT_USED_UP,
	STOP_REQUEUE_IGNORED,
	STOP_UNREACHABLE,
};

bool stop_state_stops(enum stop_state state);
const char *stop_state_text(enum stop_state state);

bool job_is_spared(const struct job *job, const struct job_rules *rules);

struct stop_case {
	const struct job *job;
	const struct slurm_job *seen;
	struct fault fault;
	const struct policy *policy;
	const struct slurm_setup *setup;
	int64_t now;
};

struct stop_plan {
	enum stop_state step;
	int delay_s;	      /* with STOP_DELAYED */
	struct job_note note; /* to be written before that step, but for its text */
};

/* What a job waits that we had requeued this often before. Never less than Slurm's own delay. */
int job_delay_s(const struct slurm_setup *setup, int requeues);

struct stop_plan stop_plan(const struct stop_case *of);

/* Whether a job that we requeued before might now run on a node that has no port left. The fault in `of` is not
 * read. */
bool job_has_no_requeue_left(const struct stop_case *of);

/* A cause that a thousand nodes share should make one line. A node that does not print at once prints if its note
 * stays. */
struct warning_plan {
	bool writes_note, prints_anyway, prints_without_note;
};

struct warning_plan warning_plan(const struct slurm_job *seen);
