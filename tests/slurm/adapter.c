/*
 * For LD_PRELOAD: the verbs double as a node's adapter, with a cable to every other node's. With DROPS_FROM_BYTES
 * set, what this node sends of that size or more is lost on the cable. What it receives is not.
 */
#include <stdlib.h>

#include "tests/doubles/verbs.h"
#include "util/text.h"

__attribute__((constructor)) static void plug_in(void)
{
	const char *given = getenv("DROPS_FROM_BYTES");
	int64_t bytes;

	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	verbs->device_count = VERBS_MOST_DEVICES;
	verbs->has_cable = true;
	if (given && text_to_number(given, 10, INT32_MAX, &bytes))
		verbs->trouble = (struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_RDMA_WRITE, (uint32_t)bytes,
							INT32_MAX};
}
