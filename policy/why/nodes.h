/*
 * What is known of the job's nodes: their records, and what Slurm says of them now. A user reads the records'
 * public copies, which name no job, so those are told to be the job's by their times.
 */
#pragma once

#include "policy/why/job.h"

/* Clocks differ by a little; a prolog or an epilog may come this much later than Slurm's time for it. */
enum { CLOCK_SLACK_S = 2, HOOK_SLACK_S = 600 };

/* One record. Its texts are never NULL, and are printable. */
struct node_check {
	enum { CHECK_PROLOG, CHECK_EPILOG, CHECK_OTHER } kind;
	int64_t time, began; /* as in the record */
	uint32_t job;	     /* 0 in a public copy */
	bool drained, stopped_job;
	struct checked_port {
		const char *label, *state, *gid, *ip, *switch_name, *switch_port;
		int lid; /* or 0 */
		int64_t drops;
		int64_t damage;	    /* errors that a job can't have caused */
		const char *errors; /* "symbol_error by 12"; empty if none rose */
		bool drops_known, errors_known;
	} * ports;
	size_t port_count;
	struct checked_finding {
		enum code code; /* may be CODE_COUNT */
		enum severity severity;
		const char *port, *message;
		bool is_shared; /* of the job's nodes together */
	} * findings;
	size_t finding_count;
};

struct why_node {
	const char *name;
	struct node_check *checks; /* in any order */
	size_t check_count;
	struct node_check earlier;  /* the last before the job; its time is 0 without one */
	struct arena earlier_arena; /* its own, as it is replaced again and again */

	/* From the controller. The texts may be empty. */
	bool is_known_to_slurm, is_out_of_service;
	const char *host_name, *address, *reason;
	int64_t reason_time;
};

/* In natural order. Starts as {0}. */
struct why_nodes {
	struct why_node **items;
	size_t count;
	struct arena arena; /* for the nodes, and all that they point to */
};

struct why_node *why_nodes_find(const struct why_nodes *nodes, const char *name);
struct why_node *why_nodes_add(struct why_nodes *nodes, const char *name); /* or finds it */
void why_nodes_free(struct why_nodes *nodes);

/* Whether a record can tell anything of these starts that `earlier` can't. Only those are worth their memory. */
bool check_bears_on_job(const struct node_check *check, const struct why_job *job);

/* Each may be NULL. */
const struct node_check *node_prolog(const struct why_node *node, const struct why_job *job,
				     const struct job_start *start);
const struct node_check *node_epilog(const struct why_node *node, const struct why_job *job,
				     const struct job_start *start);
/* The prolog, or else what came nearest before it, or else after. */
const struct node_check *node_as_job_found_it(const struct why_node *node, const struct why_job *job,
					      const struct job_start *start);
const struct checked_port *check_find_port(const struct node_check *check, const char *label);

/* Where Slurm does not know the job, from the checks that bear its id. */
void why_job_starts_from_checks(struct why_job *job, const struct why_nodes *nodes);
