#pragma once

#include "policy/facts.h"
#include "probe/sysfs.h"

/*
 * Fills facts->tcp_interface with a way to the other nodes that rests on no RDMA port which a rule judges: the
 * interface of the default route, or else the first card that has a route.
 */
void route_find_interface(struct sysfs *sysfs, struct node_facts *facts);
