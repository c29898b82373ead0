/* A port's state and addresses. Each read may be a firmware command, so only what the rule needs is read. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

void link_read(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port);

/* Finds the IPoIB interface also where the rule does not ask for one. */
void link_read_interface(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port);
