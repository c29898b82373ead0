/* The IPv4 subnets of RoCE v2 ports, and whether any route leads out of them. It sends no packet, but can block. */
#pragma once

#include "policy/facts.h"

/* Fills `subnet` and `is_unrouted` in the `roce.reach` of those that have one. */
void subnets_read(struct port_facts *ports, size_t count);
