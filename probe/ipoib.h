/* Finds an InfiniBand port's IP interface, in the rule's partition if it gives one. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

void ipoib_read(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port);
