/* The host's settings for RoCE interfaces: from the kernel on a live node, and from ROCE_FILE in a capture. */
#pragma once

#include <stdio.h>

#include "probe/arp.h"

/* A line for each interface: its name, then the numbers of struct roce_facts in their order. */
#define ROCE_FILE "fabric-check-roce"

/* Asked for, and nothing known. */
extern const struct roce_facts roce_unknown;

/* ARP is left out if `addresses` is NULL. Nothing was asked if a capture lacks the interface. It can block. */
struct roce_facts roce_read(struct sysfs *sysfs, const struct host_addresses *addresses, const char *netdev,
			    bool reads_dcb);

void roce_write_line(const char *netdev, const struct roce_facts *facts, FILE *out);
