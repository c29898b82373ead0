/*
 * Which nodes a sweep asks Slurm for, job by job, and why it leaves out the others.
 *
 * A job can't span partitions, and Slurm may give it fewer nodes than it asked for. So each job is planned from a
 * fresh look at the nodes. A node that was left out once stays out, or a sweep of a busy cluster would never end.
 */
#pragma once

#include "policy/policy.h"
#include "policy/slurm_node.h"

enum { LONGEST_PARTITION_NAME = 128 };

/* What became of a node. All from SWEEP_OUT_OF_SERVICE on are reasons why it was left out. */
enum sweep_outcome {
	SWEEP_NOT_WANTED,
	SWEEP_OPEN,
	SWEEP_CHECKED,
	SWEEP_OUT_OF_SERVICE,
	SWEEP_POWERED_DOWN,
	SWEEP_POWER_CHANGES,
	SWEEP_NOT_RESPONDING,
	SWEEP_BUSY,
	SWEEP_RESERVED,
	SWEEP_PLANNED,
	SWEEP_NO_PORTS,
	SWEEP_MODE_OFF,
	SWEEP_NO_PARTITION,
	SWEEP_ALONE,
	SWEEP_NOT_STARTED,
	SWEEP_NO_RESULT,
	SWEEP_OUTCOME_COUNT
};

const char *sweep_outcome_name(enum sweep_outcome outcome);
const char *sweep_outcome_text(enum sweep_outcome outcome);

/* Flat, so that a child can send it down a pipe. */
struct sweep_partition {
	char name[LONGEST_PARTITION_NAME];
	bool is_hidden;
	bool takes_job; /* it is up, needs no reservation, and admits the caller */
	int priority_tier;
	size_t least_nodes, most_nodes;
	int64_t most_minutes;
};

struct sweep_node {
	struct slurm_node slurm;
	int64_t suspends_at; /* if it stays idle; 0 without power saving */
};

/* One look at the cluster. */
struct sweep_view {
	int64_t time;
	struct sweep_node *nodes; /* in strcmp's order */
	size_t node_count;
	struct sweep_partition *partitions;
	size_t partition_count;
	bool *membership; /* a row of nodes for each partition */
};

void sweep_view_free(struct sweep_view *view);

/* NULL if Slurm has no such node. */
const struct sweep_node *sweep_view_find(const struct sweep_view *view, const char *name);

struct sweep_request {
	const char *partitions;	     /* with commas between; NULL for all that are not hidden */
	const char *nodes;	     /* a host list; NULL for all */
	const struct policy *policy; /* NULL where only the nodes have it */
	int wait_s;		     /* in the queue, for each job */
	bool is_roots;
};

struct sweep {
	struct sweep_request request;
	struct swept_node {
		const char *name;
		enum sweep_outcome outcome;
	} * nodes; /* of the first look, in its order */
	size_t node_count;
	const char **refusing; /* partitions that would not take a job */
	size_t refusing_count;
	bool follows_refusal; /* Slurm may have queued that job, and still plan nodes for it */
	bool had_lone_job;    /* the last one with a result got a single node */
	struct arena arena;
};

/* False if the request names a node or a partition that Slurm does not have. Close it either way. */
bool sweep_open(struct sweep *sweep, const struct sweep_request *request, const struct sweep_view *view,
		struct error *error);
void sweep_close(struct sweep *sweep);

/* The job takes any of `asked`, and no other node, so one that turns busy meanwhile holds nothing up. */
struct sweep_job {
	const char *partition;
	const char **asked, **excluded; /* the latter point into the view */
	size_t asked_count, excluded_count;
	size_t least_nodes, most_nodes;
	int64_t minutes;
	bool gets_prolog; /* which may drain a node, and stop the job */
};

/* False once no job is left to run. Every wanted node then has its outcome. */
bool sweep_plan_job(struct sweep *sweep, const struct sweep_view *view, struct sweep_job *job);
void sweep_job_free(struct sweep_job *job);

/* How a job ended. Host lists may be NULL. */
struct sweep_job_end {
	bool was_refused;
	const char *allocated; /* NULL if it never started */
	bool has_result;
	const char *checked, *without_ports; /* by that result; no `checked` where it had no two nodes to test */
	bool lost_a_node;		     /* one was drained by us under it */
};

/* After each job. It settles a node or closes a partition, unless the next look will leave a drained node out. */
void sweep_note_job(struct sweep *sweep, const struct sweep_job *job, const struct sweep_job_end *end);

/* For a sweep that ends early. */
void sweep_give_up(struct sweep *sweep);

/* The names with this outcome, as a host list for the caller to free. */
char *sweep_nodes_with(const struct sweep *sweep, enum sweep_outcome outcome);
size_t sweep_count(const struct sweep *sweep, enum sweep_outcome outcome);

/* `unknown` if no node was checked, or a job ran on one and said nothing of it. Other nodes are left out by design.
 */
enum verdict sweep_coverage(const struct sweep *sweep);

/* A fault outweighs a doubt, and that a warning. */
enum verdict sweep_worse_verdict(enum verdict a, enum verdict b);
