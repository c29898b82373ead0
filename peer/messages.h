/*
 * The full check's messages: a header, then the fields that messages.c lists for its type.
 *
 *     agent                      coordinator
 *     JOIN (credential)    ->
 *                          <-    WELCOME (credential)
 *     HELLO                ->
 *                          <-    START          \
 *     RELAY               <->                    | once for each round
 *     REPORT               ->                   /
 *                          <-    OFFER_MTU      \  only where a lower MTU
 *     CONFIRM_MTU          ->                   /  would mend a failure
 *                          <-    PEER_RESULT
 *                          <-    END
 *
 * The header, JOIN, WELCOME and the credentials' claim must stay as they are in every version. That is how two ends
 * learn that their versions differ, from someone whom they can believe. They then say nothing more to each other.
 */
#pragma once

#include "peer/channel.h"
#include "policy/pairs/peer_result.h"

/* Raise it with any change to the fields, or to the messages of a rail test. A new code or kind of test needs none.
 */
enum { PROTOCOL_VERSION = 4 };

/* Above the policy's three longest deadlines together. */
enum { LONGEST_WAIT_MS = 10 * 60 * 1000 };

enum message_type {
	MESSAGE_JOIN = 1,    /* `tag` is the sender's version, and `number` its place in the job's node list */
	MESSAGE_WELCOME = 2, /* `tag` is the sender's version */
	/* In a link test, `number` is how many more milliseconds the sender will wait for peers, and `tag` is 1 if
	 * it remembers not to wait alone. */
	MESSAGE_HELLO = 3,
	MESSAGE_WAIT = 4,     /* `number` is how many more milliseconds the coordinator may take */
	MESSAGE_PROGRESS = 5, /* a line of text */
	MESSAGE_START = 6,    /* from here to REPORT, `number` is the round */
	MESSAGE_RELAY = 7,    /* for the partner's rail test `tag`; empty when the sender's has ended */
	MESSAGE_ABORT = 8,    /* the partner is gone */
	MESSAGE_REPORT = 9,
	MESSAGE_END = 10,
	MESSAGE_OFFER_MTU = 11,
	MESSAGE_CONFIRM_MTU = 12, /* `tag` is 1 if the node can give the job a lower MTU */
	MESSAGE_PEER_RESULT = 13,
	MESSAGE_OTHER_VERSION = 14, /* there is no full check, as the node at place `number` has another version */
	MESSAGE_LEAVE = 15,	    /* in place of HELLO: the node's own check has stopped the job */
};

struct hello {
	uint64_t policy_hash;
	bool has_finding, has_drain, stops_job, is_booting;
	struct finding worst, drain_for; /* of equals, the worst is the one that stops the job */
	struct fault fault;
	bool knows_peer_fault, has_passed_link_test;
	int32_t tests_left_ms, actions_left_ms; /* of the time that Slurm gives its prolog; 0: no limit */
	uint32_t rail_count;
	struct rail rails[MOST_RAILS];
};

struct start {
	unsigned kind;
	bool leads, is_brief, is_across;
	int32_t mtu_bytes; /* NOT_KNOWN: each rail's own */
	int32_t largest_bytes, timeout_ms;
	uint32_t rail_test_count;
	uint8_t rails[MOST_RAILS];
};

struct report {
	bool has_other_job;
	uint32_t direction_count;
	struct direction directions[MOST_RAILS];
};

struct end {
	bool job_is_stopped;
	bool a_node_has_no_port;
	struct rail_reach rail_reach;
	int32_t lowered_mtu_bytes; /* may be NOT_KNOWN */
	bool has_finding;
	struct finding finding; /* the worst of the full check's own */
	char line[1024];	/* for the job's owner */
};

union message {
	struct hello hello;
	struct start start;
	struct report report;
	struct peer_result peer_result;
	struct end end;
};

/* `body` is the type's structure, a text for a type that has none, or NULL. Sets the header's length. */
void message_write(struct header *header, const void *body, char payload[MOST_MESSAGE_BYTES]);
bool message_send(struct channel *channel, struct header header, const void *body);

/*
 * Refuses what is malformed or out of range, and reads nothing of a type without a structure. A finding whose code
 * this build lacks becomes `internal`, which drains no node.
 */
bool message_read(const struct header *header, const void *payload, union message *message);

int64_t message_wait_ms(const struct header *header);
