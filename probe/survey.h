/* Lists a node's ports with what rules match on. It asks no card's firmware, and opens no device. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

/* Leaves out the virtual functions that no rule names, as there may be hundreds. */
void survey_ports(struct sysfs *sysfs, const struct group *group, struct node_facts *facts);
