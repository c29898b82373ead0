/*
 * What is slow. A transfer is held to the policy's rule, or without one to its like peers: the job's ports of the
 * same group, rail and rate. A brief burst can't show that a rule is met, so it is always held to the peers too.
 */
#pragma once

#include "policy/pairs/pair_check.h"

struct usual_speed {
	int32_t kbps, latency_ns;
};

/* Of each rail's like peers. */
struct usual_speeds {
	struct usual_speed *of_rail;
};

struct speed_limits {
	int32_t least_kbps;	     /* below this it is slow, and is retried */
	int32_t crawls_below_kbps;   /* further than noise reaches; with a rule, the same */
	int32_t most_latency_ns;     /* by the rule */
	int32_t rule_kbps;	     /* may be NOT_KNOWN */
	struct usual_speed of_peers; /* either may be NOT_KNOWN */
};

/* From the pair tests that are current. Until then, only rules count. */
void speed_learn_from_peers(struct pair_check *pair_check);

struct speed_limits speed_limits_of(const struct pair_check *pair_check, struct transfer transfer);

bool speed_lacks_bandwidth(const struct speed_limits *limits, const struct direction *direction);
bool speed_is_low(const struct speed_limits *limits, const struct direction *direction);

/* Slow enough to count against a node or a path, and not only to be retried. */
bool speed_is_bad(const struct pair_check *pair_check, struct transfer transfer);

/* Traffic that takes a path's bandwidth fills its queues, and small messages then wait there too. */
bool speed_shows_empty_queues(const struct pair_check *pair_check, struct transfer transfer);
