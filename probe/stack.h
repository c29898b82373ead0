/* The software under the ports: only what the rules ask about is read. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

/* Fills facts->stack. The ports must have been surveyed. */
void stack_read(struct sysfs *sysfs, const struct group *group, bool reads_all_versions, struct node_facts *facts);
