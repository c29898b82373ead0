/* What the nodes of one full check or link test each work out for themselves, before any message. */
#pragma once

#include "policy/job.h"
#include "policy/pairs/pair_test.h"
#include "policy/slurm_setup.h"

/* The time that Slurm gives a prolog, on this node's clock. An end of 0 is none. */
struct session_limit {
	int64_t tests_end_ms, actions_end_ms;
	char more_time[96]; /* "; a higher KEY ...", or empty where the policy's deadlines fit */
};

static inline int64_t no_later_than(int64_t end_ms, int64_t deadline_ms)
{
	return end_ms && end_ms < deadline_ms ? end_ms : deadline_ms;
}

struct session {
	char name[64]; /* tells it from any other, such as the same job's earlier start */
	bool is_link_test;
	struct member *members; /* in the order of the job's node list */
	size_t node_count, expected_count;
	size_t first, own;	     /* places in `members`; the first that is expected coordinates */
	const struct checks *checks; /* of the first's group */
	char munge_socket[128];	     /* empty for munged's default */
	struct slurm_key slurm_key;  /* its path is empty under munge */
	struct session_limit limit;
	struct arena arena;
};

/*
 * Expects each node with job ports that gives `job` the full check. `job` is NULL for a run by hand. Without a
 * `policy`, every node is expected. False unless the list is sound and holds `own_node`.
 */
bool session_open(struct session *session, const char *node_list, const char *own_node, const struct policy *policy,
		  const struct job *job, struct error *error);
/* The same for the nodes that give `job` a link test. */
bool session_open_link_test(struct session *session, const struct policy *policy, const struct job *job,
			    struct error *error);
void session_close(struct session *session);

/* The place of the expected node that has `rank` such nodes before it. There must be one. */
size_t session_expected_node(const struct session *session, size_t rank);

/* The coordinator listens on the first of these that is free, so that jobs which share it seldom collide. */
int session_port(const struct session *session, int attempt);
int session_port_count(const struct session *session);

/* Nodes may join during the first half of the deadline. */
int64_t session_join_ms(const struct session *session);

/* A coordinator may have thousands to admit, yet a silent listener must leave time for other ports. */
int64_t session_answer_ms(const struct session *session);

/* After this long without a sign, a machine counts as dead. */
int64_t session_silence_ms(const struct session *session);
