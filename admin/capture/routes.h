/* From a server's address to the RDMA ports that its traffic leaves by, going by the main routing table. */
#pragma once

#include <stdio.h>

#include "policy/names.h"
#include "probe/sysfs.h"

#define ROUTES_FILE "proc/net/route"

struct routes {
	struct route *items;
	size_t count;
};

/* A table of /proc below the root, or NULL. */
FILE *proc_open(struct sysfs *sysfs, const char *path);

/* The caller frees the items. */
struct routes routes_read(struct sysfs *sysfs);

/* All that a check reads of that file: the interfaces in their order, and which have a default route. */
void routes_write_excerpt(struct sysfs *sysfs, FILE *out);

/* IPv4 is in its mapped form. NULL if there is no route, or if `must_be_local` and it leads to a gateway. */
const char *routes_interface(const struct routes *routes, const uint8_t address[16], bool must_be_local);

/* Adds the ports that the interface belongs to, or is stacked on as a bond, a VLAN or a bridge is. */
void interface_ports(struct sysfs *sysfs, const char *interface, struct names *ports);
