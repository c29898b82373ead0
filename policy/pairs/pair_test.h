/* Two nodes, tested on each rail that they share. Rails and legs are flat, so that they can be sent. */
#pragma once

#include "policy/export.h"
#include "policy/pairs/rounds.h"

enum { MOST_RAILS = 16 };

struct rail {
	char label[80];
	uint64_t fabric;   /* a hash of its name */
	int32_t position;  /* in PCI order among the fabric's ports; a dead spare counts, and so shifts none */
	int32_t mtu_bytes; /* what this node's middleware would choose */
	int32_t least_kbps, most_latency_ns; /* may be NOT_KNOWN */
	int32_t has_ucx;
	int32_t port_index; /* in the node's own facts */
};

struct member {
	const char *name;
	bool is_present;
	struct rail *rails;
	size_t rail_count;
};

/* One direction on one rail, as its sender saw it. */
struct direction {
	int32_t outcome;
	int32_t good_bytes;	  /* the largest message that arrived intact */
	int32_t kbps, latency_ns; /* may be NOT_KNOWN */
	char detail[112];
};

/* Index 0 is the pair's a, and 1 its b. */
struct rail_test {
	uint8_t rail[2];
	struct direction from[2];
};

enum pair_test_kind { PAIR_TEST_VERBS, PAIR_TEST_UCX };

struct pair_test {
	struct pairing pair;
	enum pair_test_kind kind;
	int mtu_bytes; /* for both ends; NOT_KNOWN: each its own */
	bool is_retry;
	bool is_crowded; /* another job runs on one of the nodes, so slowness proves nothing */
	struct rail_test *rail_tests;
	size_t rail_test_count;
};

/* The node's job ports that can be connected, up to MOST_RAILS. Returns their number. */
size_t rails_of_node(const struct export_inputs *inputs, const struct variables *variables, struct rail *rails);

/* Fills each lane's rails, with room for MOST_RAILS. Returns their number. */
size_t rail_tests_between(const struct member *a, const struct member *b, enum pair_test_kind kind,
			  struct rail_test *rail_tests);

bool direction_is_slow(const struct direction *direction, const struct rail *a, const struct rail *b);

/* What the policy asks of a lane: the weaker of its ends' rules, and NOT_KNOWN unless both have one. */
int32_t rail_test_least_kbps(const struct rail *a, const struct rail *b);
int32_t rail_test_most_latency_ns(const struct rail *a, const struct rail *b);
