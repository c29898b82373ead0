/* What decides which interface answers ARP for an address. It sends no packet. */
#pragma once

#include "policy/facts.h"
#include "probe/sysfs.h"

/* The host's IPv4 addresses. The caller frees the items. */
struct host_addresses {
	struct host_address *items;
	size_t count;
};

struct host_addresses host_addresses_read(void);

/* Fills the indexes and the settings. They stay as they are if no other interface is in the same subnet. */
void arp_read(struct sysfs *sysfs, const struct host_addresses *all, const char *netdev, struct roce_facts *facts);
