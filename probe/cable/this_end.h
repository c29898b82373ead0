/* The node's own end of a cable, from sysfs. It asks the firmware for the LID, so use a child. */
#pragma once

#include "policy/known_cables.h"
#include "policy/policy.h"
#include "probe/sysfs.h"

void this_end_read(struct sysfs *sysfs, const struct port_rule *rule, const struct port_facts *port,
		   struct known_cable *known);
