/* The coordinator's view of the nodes: who has arrived and with what, and one round of meetings at a time. */
#pragma once

#include "peer/hub.h"
#include "policy/pairs/pair_check.h"

/* The result of a node's quick check. */
struct arrival {
	bool has_arrived, has_applied, is_dealt_with;
	uint64_t policy_hash;
	size_t finding_count;
	struct finding *worst, *drain_for; /* may be NULL */
	bool stops_job, is_booting;

	struct pair_test *pair_test; /* of the current round */
	bool has_reported;
};

struct roster {
	const struct session *session;
	struct hub hub;
	struct member *members;
	struct arrival *arrivals;
	size_t awaited, awaited_reports;
	bool has_failed_node, has_begun, shows_progress;
	bool deadline_is_per_round;
	int64_t arrival_deadline_ms, deadline_ms;
	uint32_t round;
	const struct end *end; /* once set, healthy latecomers get it at once */
	struct arena arena;
};

void roster_open(struct roster *roster, const struct session *session, int listener);

/* Until all have arrived, or time is up, or, if asked, one has failed its quick check. */
void roster_gather(struct roster *roster, bool until_failure);

/* A campaign's run_round; the context is the assembly. */
bool roster_run_round(void *context, struct pair_test *pair_tests, size_t count, const char *purpose);

void roster_broadcast(struct roster *roster, struct header header, const void *payload);
void roster_send_end(struct roster *roster, size_t seat);

/* Serves until every node has hung up, or, if asked, has applied the result; or for at most `allowed_ms`. */
void roster_await_all(struct roster *roster, bool until_applied, int64_t allowed_ms);

void roster_close(struct roster *roster);
