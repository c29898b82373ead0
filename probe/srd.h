/* The loopback of EFA, which has SRD in place of RC. Any call here can block for ever, so use a child. */
#pragma once

#include <infiniband/verbs.h>

#include "probe/loopback.h"

/* SEND, and READ and WRITE where the device has them, between two queue pairs, with contents verified. */
struct probe_result srd_try_once(struct ibv_context *context, const struct loopback_plan *plan, int port_number);
