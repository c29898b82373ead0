/* Latency and bandwidth of an endpoint's outbound direction. Coarse by design: it tells half rate from full. */
#pragma once

#include "probe/pair/endpoint.h"

/*
 * `ns_per_byte` is a first guess. Below the wanted rate it tries for longer, since a passing stall looks like a
 * slow link. Returns NULL, or what went wrong.
 */
const char *speed_measure(struct endpoint *endpoint, double ns_per_byte, struct direction *direction);
