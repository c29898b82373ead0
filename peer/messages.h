/*
 * The full check's messages: a header, then one fixed structure. Both ends are this program at one protocol
 * version and byte order, which the credentials make sure of.
 *
 *     agent                      coordinator
 *     KNOCK (credential)   ->
 *                          <-    WELCOME (credential)
 *     HELLO                ->
 *                          <-    START          \
 *     RELAY               <->                    | once for each round
 *     REPORT               ->                   /
 *                          <-    STANDING
 *                          <-    END
 *     APPLIED              ->                   \  only where the MTU was lowered
 *                          <-    COMMIT         /
 */
#pragma once

#include "policy/pairs/peer_result.h"

enum { PROTOCOL_VERSION = 1, MOST_MESSAGE_BYTES = 8192 };

/* Above the policy's three longest deadlines together. */
enum { LONGEST_WAIT_MS = 10 * 60 * 1000 };

enum message_type {
	MESSAGE_KNOCK = 1, /* `number` is the agent's place in the job's node list */
	MESSAGE_WELCOME,
	MESSAGE_HELLO,
	MESSAGE_WAIT,	  /* `number` is how many more milliseconds the coordinator may take */
	MESSAGE_PROGRESS, /* a line of text */
	MESSAGE_START,	  /* from here to REPORT, `number` is the round */
	MESSAGE_RELAY,	  /* for the partner's lane; empty when this lane has ended */
	MESSAGE_ABORT,	  /* the partner is gone */
	MESSAGE_REPORT,
	MESSAGE_END,
	MESSAGE_APPLIED,
	MESSAGE_COMMIT,
	MESSAGE_PEER_RESULT,
};

struct header {
	uint8_t type, rail_test;
	uint16_t length;
	uint32_t number;
};

struct hello {
	uint64_t policy_hash;
	uint32_t finding_count, has_drain, stops_job, is_booting, rail_count;
	struct finding worst, drain_for;
	struct rail rails[MOST_RAILS];
};

struct start {
	int32_t kind, leads, mtu_bytes; /* NOT_KNOWN: each rail's own */
	int32_t largest_bytes, timeout_ms;
	uint32_t rail_test_count;
	uint8_t rails[MOST_RAILS];
};

struct report {
	uint32_t is_crowded;
	struct direction directions[MOST_RAILS];
};

/* For the node's own records. */
struct peer_result_message {
	uint32_t was_drained;
	struct peer_result of_node;
};

struct end {
	int32_t job_is_stopped;
	int32_t lowered_mtu_bytes; /* may be NOT_KNOWN */
	uint32_t has_finding;
	struct finding finding; /* the worst of the full check's own */
	char line[1024];	/* for the job's owner */
};

int64_t wait_read_ms(const struct header *header);

/* Each copies a payload, makes its text safe, and refuses a wrong size or a value out of range. */
bool hello_read(const struct header *header, const void *payload, struct hello *hello);
bool start_read(const struct header *header, const void *payload, size_t own_rails, struct start *start);
bool report_read(const struct header *header, const void *payload, struct report *report);
bool peer_result_read(const struct header *header, const void *payload, struct peer_result_message *peer_result);
bool end_read(const struct header *header, const void *payload, struct end *end);
