/* The path MTUs that the present nodes' middleware would choose. */
#pragma once

#include "policy/pairs/pair_test.h"

struct mtu_spread {
	int least, most; /* INT32_MAX and 0 if no rail has one */
};

struct mtu_spread mtus_spread(const struct member *members, size_t count);

/* Two nodes whose MTUs differ on a rail that they share, if there are any. */
bool mtus_find_unlike_pair(const struct member *members, size_t count, struct pairing *pair);
