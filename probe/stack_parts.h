/* Where the parts of the RDMA stack come from. Only the drivers of ports that a rule judges are looked at. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

/* Fills in facts->stack.parts. The ports must have been surveyed. */
void stack_parts_read(struct sysfs *sysfs, const struct group *group, struct node_facts *facts);
