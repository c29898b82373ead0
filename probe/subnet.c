#include "probe/subnet.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "probe/netlink.h"
#include "util/memory.h"

enum { ADDRESS_BITS = 32 };

struct rail_subnet {
	int index;	  /* of its interface; 0 for a port that has none to look at */
	uint32_t address; /* in the host's byte order */
	int prefix_bits;  /* 0 until known */
	bool is_routed;
};

struct rail_subnets {
	struct rail_subnet *items;
	size_t count;
};

static uint32_t network_of(uint32_t address, int prefix_bits)
{
	return address & UINT32_MAX << (ADDRESS_BITS - prefix_bits);
}

/* UCX takes the mask of the interface's first address, whichever of them the GID holds. */
static void take_address(void *context, const void *header, struct netlink_data attributes)
{
	const struct rail_subnets *rails = context;
	const struct ifaddrmsg *head = header;

	(void)attributes;
	for (struct rail_subnet *at = rails->items; at < rails->items + rails->count; at++)
		if (at->index == (int)head->ifa_index && !at->prefix_bits)
			at->prefix_bits = head->ifa_prefixlen;
}

static bool has_next_hop(struct netlink_data hops, int index)
{
	for (struct rtnexthop hop; netlink_copy(hops, &hop, sizeof(hop)) && hop.rtnh_len >= sizeof(hop);) {
		size_t size = hop.rtnh_len < hops.size ? hop.rtnh_len : hops.size;

		if (hop.rtnh_ifindex == index)
			return true;
		hops = (struct netlink_data){(const char *)hops.bytes + size, hops.size - size};
	}
	return false;
}

/* Of any table, as routed rails often have one each. A route that names no interface may use any. */
static void take_route(void *context, const void *header, struct netlink_data attributes)
{
	const struct rail_subnets *rails = context;
	const struct rtmsg *head = header;
	struct netlink_data hops = netlink_find(attributes, RTA_MULTIPATH);
	uint32_t destination = 0;
	int index = 0;

	if (head->rtm_type != RTN_UNICAST)
		return;
	netlink_copy(netlink_find(attributes, RTA_DST), &destination, sizeof(destination));
	netlink_copy(netlink_find(attributes, RTA_OIF), &index, sizeof(index));
	for (struct rail_subnet *at = rails->items; at < rails->items + rails->count; at++)
		if (at->prefix_bits && (hops.bytes ? has_next_hop(hops, at->index) : !index || index == at->index))
			at->is_routed |= head->rtm_dst_len < at->prefix_bits ||
					 network_of(ntohl(destination) ^ at->address, at->prefix_bits);
}

void subnets_read(struct port_facts *ports, size_t count)
{
	struct rail_subnets rails = {memory_new(count, sizeof(*rails.items)), count};
	struct ifaddrmsg addresses = {.ifa_family = AF_INET};
	struct rtmsg routes = {.rtm_family = AF_INET};

	for (size_t i = 0; i < count; i++) {
		const struct link_facts *link = &ports[i].link;
		uint32_t address;

		memcpy(&address, link->ipv4, sizeof(address));
		if (link->ipv4_known && link->gid.is_roce_v2)
			rails.items[i] =
				(struct rail_subnet){(int)if_nametoindex(link->netdev), .address = ntohl(address)};
	}
	netlink_ask(&(struct netlink_question){
		RTM_GETADDR, NLM_F_DUMP, {&addresses, sizeof(addresses)}, .take = take_address, .context = &rails});

	bool knows_routes = netlink_ask(&(struct netlink_question){
		RTM_GETROUTE, NLM_F_DUMP, {&routes, sizeof(routes)}, .take = take_route, .context = &rails});

	for (size_t i = 0; i < count; i++) {
		const struct rail_subnet *at = &rails.items[i];

		if (!at->prefix_bits)
			continue;
		ports[i].roce.reach.subnet =
			(uint64_t)network_of(at->address, at->prefix_bits) << 8 | (uint64_t)at->prefix_bits;
		/* With no neighbour in its subnet, a port must have some other way out. */
		ports[i].roce.reach.is_unrouted = knows_routes && !at->is_routed && at->prefix_bits < ADDRESS_BITS;
	}
	free(rails.items);
}
