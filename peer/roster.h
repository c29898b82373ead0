/* The coordinator's view of the nodes: who has arrived and with what, and one round of pair tests at a time. */
#pragma once

#include "peer/hub.h"
#include "policy/pairs/pair_check.h"

struct peer_state {
	bool is_handled; /* what its quick check found has been acted on */
	bool has_other_version;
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
	bool is_by_hand;		    /* shows progress, and gives each round the whole deadline */
	const struct member *other_version; /* once set, every node is told to do without the full check */
	int64_t join_deadline_ms, deadline_ms;
	uint32_t round;
	const struct end *end; /* once set, healthy latecomers get it at once */
	struct arena arena;
};

void roster_open(struct roster *roster, const struct session *session, int listener);

/* Until all have arrived, or time is up, or, if asked, one has failed its quick check. */
void roster_gather(struct roster *roster, bool until_failure);

/* A pair check's run_round; the context is the roster. */
bool roster_run_round(void *context, struct pair_test *pair_tests, size_t count, const char *purpose);

void roster_broadcast(struct roster *roster, struct header header, const void *body);

/* Serves until every node has hung up, or, if asked, has applied the result; or for at most `allowed_ms`. */
void roster_await_all(struct roster *roster, bool until_applied, int64_t allowed_ms);

void roster_close(struct roster *roster);
