/* What ethtool shows of a live node's interface. Each call waits for the network's lock, so use a child. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kind of a virtual interface, such as "vrf", counts as its driver. sysfs does not show it. */
bool ethtool_has_driver(const char *netdev, const char *driver);

/* One line of `ethtool -S`, or NOT_KNOWN. The driver may ask the firmware for all of them. */
int64_t ethtool_statistic(const char *netdev, const char *name);

/* The vendor's serial number of the cable or transceiver, as `ethtool -m` shows it; or an empty text. Only for
 * root. */
void ethtool_module_serial(const char *netdev, char *serial, size_t size);

/* The same from the start of a module's memory. */
enum { MODULE_START_BYTES = 256 };
void module_serial(const uint8_t memory[MODULE_START_BYTES], char *serial, size_t size);
