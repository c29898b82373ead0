/* The PCIe links from a card up to its root port. */
#pragma once

#include "policy/facts.h"
#include "probe/sysfs.h"

/* Fills in device->pcie with the first link that runs below what both of its ends can do, if there is one. */
void pcie_read(struct sysfs *sysfs, struct device_facts *device);
