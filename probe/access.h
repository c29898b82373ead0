/* Whether an ordinary user may open a device, from its files' modes: root always may, so a probe can't tell. */
#pragma once

#include "policy/facts.h"
#include "probe/sysfs.h"

/* Fills device->closed_file. */
void access_read(struct sysfs *sysfs, struct device_facts *device);
