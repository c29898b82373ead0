/*
 * What should become of the node and of the job. These are two questions: the second is answered from the evidence
 * and the node's own memory, never from how the drain came out, which is known later and differs among a job's
 * nodes.
 */
#pragma once

#include "policy/judge.h"

/* The faults that concern a job, on one node or on all of them. policy/job_plan.h says what the job then gets. */
struct fault {
	bool is_new;
	bool leaves_no_port; /* for a use that the job needs */
	bool has_no_link;    /* and that is plainly for want of a link */
	bool moves_no_bytes; /* on any of the node's job ports */
};

void fault_merge(struct fault *all, const struct fault *of_node);

struct response {
	const struct finding *drain_for; /* NULL: the node stays */
	const struct finding *stop_for;	 /* NULL: the job runs */
	struct fault fault;		 /* with `stop_for` */
	bool concerns_job;		 /* though it may run on the ports that work */
};

/* From the findings alone: each failure concerns the job, and `fault` is left empty. `uptime_ms` may be NOT_KNOWN.
 */
struct response response_decide(const struct settings *settings, const struct findings *findings,
				int64_t uptime_ms);

/* For a node's own check. */
struct response response_for_job(const struct settings *settings, const struct node_facts *facts,
				 const struct judgement *judgement, bool job_is_on_one_node);

struct bad_node {
	const char *node;
	const struct finding *drain_for; /* NULL: it stays in service */
	bool is_avoided;		 /* the job is to be kept off it, drained or not */
};

struct action_request {
	const char *stop_why; /* NULL: the job is left alone */
	const struct bad_node *bad_nodes;
	size_t bad_node_count;
	struct fault fault;
	int64_t end_ms; /* where other nodes wait for the outcome; or 0 */
};

/* Whether the node is known to have no port that carries jobs' traffic, whatever the mode and the severities. */
bool node_has_no_job_port(const struct node_facts *facts, const struct judgement *judgement);
