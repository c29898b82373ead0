/* What ethtool shows of a live node's interface. Each call waits for the network's lock, so use a child. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kind of a virtual interface, such as "vrf", counts as its driver. sysfs does not show it. */
bool ethtool_has_driver(const char *netdev, const char *driver);

/* One line of `ethtool -S`, or NOT_KNOWN. The driver may ask the firmware for all of them. */
int64_t ethtool_statistic(const char *netdev, const char *name);
