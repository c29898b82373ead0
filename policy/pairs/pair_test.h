/* Two nodes, tested on each rail that they share. */
#pragma once

#include "policy/export.h"
#include "policy/pairs/rounds.h"
#include "policy/response.h"

/* A kind of pair test is a row of the table in peer/kinds.c. Only the first is timed. */
enum { PAIR_TEST_VERBS = 0, MOST_KINDS = 8 };

struct rail {
	char label[80];
	uint64_t fabric;   /* a hash of its name */
	int32_t position;  /* in PCI order among the fabric's ports, dead ones too; NOT_KNOWN if one is missing */
	int32_t mtu_bytes; /* what this node's middleware would choose */
	int32_t least_kbps, most_latency_ns; /* may be NOT_KNOWN */
	unsigned kinds;			     /* a bit for each that works on it, besides verbs */
	int32_t port_index;		     /* in the node's own facts */
	uint64_t slot;			     /* a hash of its PCI address and port number */
	struct old_rule {
		bool is_known;
		int32_t least_kbps, most_latency_ns;
	} old_rule; /* under which it last passed between nodes */

	int32_t flow_mbps;		     /* the link's rate for one connection; may be NOT_KNOWN */
	char switch_name[80], switch_id[32]; /* as in struct cable; either may be empty */

	bool is_roce, has_failed_across;
	uint64_t subnet; /* both as in struct reach_facts */
};

/* What a node's own check found, and what the node would do about it alone. */
struct quick_result {
	bool has_arrived;
	uint64_t policy_hash;
	const struct finding *worst, *drain_for; /* may be NULL */
	bool stops_job, is_booting;
	struct fault fault;    /* with `stops_job` */
	bool knows_peer_fault; /* it was blamed before, and has not passed since */
	bool has_passed_link_test;
};

/* One of the job's nodes. */
struct member {
	const char *name;
	bool is_present;
	struct rail *rails;
	size_t rail_count;
	const struct group *group; /* may be NULL */
	bool is_expected;	   /* the policy has it take part */
	struct quick_result quick;
	bool has_confirmed_mtu;
};

/* One direction on one rail, as its sender saw it. */
struct direction {
	enum probe_outcome outcome; /* PROBE_PASSED, PROBE_FAILED or PROBE_NOT_RUN */
	int32_t good_bytes;	    /* the largest message that arrived intact */
	int32_t kbps, latency_ns;   /* may be NOT_KNOWN */
	char detail[112];
};

/* Index 0 is the pair's a, and 1 its b. */
struct rail_test {
	uint8_t rail[2];
	struct direction from[2];
};

struct pair_test {
	struct pairing pair;
	unsigned kind;
	const char *kind_title;
	int mtu_bytes;	/* for both ends; NOT_KNOWN: each its own */
	bool is_brief;	/* the least that shows a black hole or a crawling link */
	bool is_across; /* brief, and between unlike rails */
	bool is_retry;
	bool has_other_job; /* another job runs on one of the nodes, so slowness proves nothing */
	struct rail_test *rail_tests;
	size_t rail_test_count;
};

/* The node's job ports that can be connected, up to MOST_RAILS, without their kinds. Returns their number. */
size_t rails_of_node(const struct export_inputs *inputs, const struct variables *variables, struct rail *rails);

/* Fills each rail test's rails, with room for MOST_RAILS. Returns their number. */
size_t rail_tests_between(const struct member *a, const struct member *b, unsigned kind,
			  struct rail_test *rail_tests);

bool rail_offers(const struct rail *rail, unsigned kind);

/* One direction of one rail test, with its ends looked up. */
struct transfer {
	const struct member *from, *to;
	const struct rail *from_rail, *to_rail;
	const struct direction *direction;
};

/* `index` is twice the rail test's, plus the sender's end. */
struct transfer transfer_at(const struct member *members, const struct pair_test *pair_test, size_t index);

/* NULL for an outcome that no direction has. */
const char *direction_outcome_name(unsigned outcome);
