#pragma once

#include "check/collect.h"
#include "probe/sysfs.h"

/* Fills port->dmabuf where GPUDirect depends on it. The caller is a child that holds the device's lock. */
void dmabuf_collect(const struct collection *collection, struct sysfs *sysfs, struct port_facts *port);
