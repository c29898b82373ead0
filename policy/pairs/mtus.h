/* The path MTUs that the present nodes' middleware would choose. */
#pragma once

#include "policy/pairs/pair_test.h"

struct mtu_spread {
	int least, most; /* INT32_MAX and 0 if no rail has one */
};

struct mtu_spread mtus_spread(const struct member *members, size_t count);

/* A library of the job's that would still send larger packets, or NULL. Those take the smaller of two ports' MTUs.
 */
const char *mtus_untold_consumer(const struct member *members, size_t count, int mtu_bytes);

/* Two nodes whose MTUs differ on a rail that they share, if there are any. */
bool mtus_find_unlike_pair(const struct member *members, size_t count, struct pairing *pair);
