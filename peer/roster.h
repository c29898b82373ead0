/* The coordinator's view of the nodes: who has arrived and with what, and one round of pair tests at a time. */
#pragma once

#include "peer/hub.h"
#include "policy/pairs/pair_check.h"

struct peer_state {
	bool is_acted_for; /* on what its quick check found */
	bool has_end, was_drained, has_answered_offer, has_other_version, has_left;
	struct pair_test *pair_test; /* of the current round */
	bool has_reported;
};

struct roster {
	const struct session *session;
	struct hub hub;
	struct member *members; /* the session's */
	struct peer_state *peers;
	size_t awaited, awaited_reports;
	bool has_failed_node, has_begun;
	struct fault fault;		    /* of all failed nodes */
	bool has_worse_fault;		    /* than the coordinator has acted on */
	bool is_by_hand;		    /* shows progress, and gives each round the whole deadline */
	const struct member *other_version; /* once set, every node is told to do without the full check */
	struct session_limit limit;	    /* of the node whose prolog began first */
	int64_t from_ms, join_deadline_ms, deadline_ms;
	int64_t meet_end_ms; /* of a link test: when the node that has waited longest goes on; 0 until one has come
			      */
	bool job_is_gone;    /* one of its nodes has stopped the job by itself */
	bool is_past_brief_rounds;
	size_t arrived;
	uint32_t round;
	const struct end *end; /* once set, healthy latecomers get it at once */
	struct arena arena;
};

void roster_open(struct roster *roster, const struct session *session, int listener);

/* Until all have arrived, or time is up, or the job is gone, or, if asked, the roster has a worse fault. */
void roster_gather(struct roster *roster, bool until_failure);

/* After a link test's end: for the first node's own check, and if the job is gone for all that are still to come.
 */
void roster_await_latecomers(struct roster *roster);

/* Its header tells how many nodes have come. */
void roster_send_end(struct roster *roster, size_t node_id);

/* Gives gathering and testing their whole time from now, as far as the limit allows, and tells the nodes. */
void roster_restart_clock(struct roster *roster);

/* A pair check's run_round; the context is the roster. */
bool roster_run_round(void *context, struct pair_test *pair_tests, size_t count, const char *purpose);

void roster_broadcast(struct roster *roster, struct header header, const void *body);

/* Sets each member's `has_confirmed_mtu`. */
void roster_offer_mtu(struct roster *roster);

/* Serves until every node has hung up, or for a moment. */
void roster_await_hang_ups(struct roster *roster);

void roster_close(struct roster *roster);
