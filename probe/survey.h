/* Lists a node's ports with what rules match on. It asks no card's firmware, and opens no device. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

/*
 * Leaves out the virtual functions that no rule names, as there may be hundreds. Makes facts->survey inconclusive
 * if a port that a rule may judge has no readable link layer.
 */
void survey_ports(struct sysfs *sysfs, const struct group *group, struct node_facts *facts);
