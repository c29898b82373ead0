/* Reads a port's counters. Each may be a firmware command, so only those that are watched. */
#pragma once

#include "policy/counters.h"
#include "probe/sysfs.h"

/* Fills in the readings of port->counters. The port's link must have been read. */
void counters_read(struct sysfs *sysfs, const struct counter_watch *watch, struct port_facts *port);

/* One of the port's or its device's, spelt as the driver does. */
struct counter_reading counters_read_named(struct sysfs *sysfs, const struct port_facts *port, const char *name);

/* After counters_read, on a live port whose drops_count_settings. It asks the firmware. */
struct counter_reading counters_read_physical_drops(const struct port_facts *port);
