/* Reads a sample of policy/traffic.h. A port's counters may be firmware commands, so use a child. */
#pragma once

#include "policy/traffic.h"
#include "probe/sysfs.h"

void traffic_read_port(struct sysfs *sysfs, const struct port_facts *port, struct port_sample *sample);
void traffic_read_interfaces(struct sysfs *sysfs, struct traffic_sample *sample);
