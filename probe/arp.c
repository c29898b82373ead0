#include "probe/arp.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/param.h>

#include "probe/netlink.h"
#include "util/memory.h"

/* A smaller subnet has no room for two of our interfaces and a neighbour. */
enum { ADDRESS_BITS = 32, LONGEST_PREFIX_BITS = 29 };

struct host_address {
	int index;
	uint32_t address, mask; /* in the host's byte order */
};

static void take_address(void *context, const void *header, struct netlink_data attributes)
{
	struct host_addresses *all = context;
	const struct ifaddrmsg *head = header;
	uint32_t address;

	if (head->ifa_prefixlen == 0 || head->ifa_prefixlen > LONGEST_PREFIX_BITS ||
	    !netlink_copy(netlink_find(attributes, IFA_LOCAL), &address, sizeof(address)))
		return;
	all->items = memory_grow(all->items, all->count, sizeof(*all->items));
	all->items[all->count++] = (struct host_address){(int)head->ifa_index, ntohl(address),
							 UINT32_MAX << (ADDRESS_BITS - head->ifa_prefixlen)};
}

struct host_addresses host_addresses_read(void)
{
	struct host_addresses all = {0};
	struct ifaddrmsg header = {.ifa_family = AF_INET};

	netlink_ask(&(struct netlink_question){
		RTM_GETADDR, NLM_F_DUMP, {&header, sizeof(header)}, .take = take_address, .context = &all});
	return all;
}

/* An interface that has both an address and a master is in a VRF. NOT_KNOWN outside one. */
static int vrf_of(struct sysfs *sysfs, int index)
{
	char name[IF_NAMESIZE];

	return if_indextoname((unsigned)index, name)
		       ? (int)sysfs_number(sysfs, 10, NETDEV_PATH "/master/ifindex", name)
		       : NOT_KNOWN;
}

static int segment_of(struct sysfs *sysfs, const struct host_addresses *all, const struct host_address *own)
{
	int first = NOT_KNOWN;

	for (const struct host_address *other = all->items; other < all->items + all->count; other++)
		if (other->index != own->index && other->mask == own->mask &&
		    !((other->address ^ own->address) & own->mask) &&
		    vrf_of(sysfs, other->index) == vrf_of(sysfs, own->index))
			first = MIN(first == NOT_KNOWN ? own->index : first, other->index);
	return first;
}

/* An address in the subnet that is not ours. */
static uint32_t neighbour_of(const struct host_addresses *all, const struct host_address *own)
{
	uint32_t neighbour = (own->address | ~own->mask) - 1;

	for (size_t i = 0; i < all->count;) {
		bool is_ours = all->items[i].address == neighbour;

		neighbour -= is_ours;
		i = is_ours ? 0 : i + 1;
	}
	return neighbour;
}

/* A route with several next hops names no one interface. */
static void take_route(void *context, const void *header, struct netlink_data attributes)
{
	if (((const struct rtmsg *)header)->rtm_type == RTN_UNICAST)
		netlink_copy(netlink_find(attributes, RTA_OIF), context, sizeof(int));
}

/* The lookup that arp_filter and rp_filter make, so rules by source address count. */
static int route_from(uint32_t own, uint32_t neighbour, int vrf)
{
	struct rtmsg header = {AF_INET, ADDRESS_BITS, ADDRESS_BITS, .rtm_flags = RTM_F_FIB_MATCH};
	uint32_t from = htonl(own), to = htonl(neighbour);
	int index = NOT_KNOWN;

	netlink_ask(&(struct netlink_question){RTM_GETROUTE, .header = {&header, sizeof(header)},
					       .attributes = {{RTA_SRC, {&from, sizeof(from)}},
							      {RTA_DST, {&to, sizeof(to)}},
							      {RTA_OIF, {vrf > 0 ? &vrf : NULL, sizeof(vrf)}}},
					       .take = take_route, .context = &index});
	return index;
}

/* For each of these the kernel takes the larger of the interface's value and that of `all`. */
static int setting(struct sysfs *sysfs, const char *netdev, const char *name)
{
	int64_t own = sysfs_number(sysfs, 10, "proc/sys/net/ipv4/conf/%s/%s", netdev, name);
	int64_t of_all = sysfs_number(sysfs, 10, "proc/sys/net/ipv4/conf/all/%s", name);

	return own == NOT_KNOWN || of_all == NOT_KNOWN ? NOT_KNOWN : (int)MAX(own, of_all);
}

void arp_read(struct sysfs *sysfs, const struct host_addresses *all, const char *netdev, struct roce_facts *facts)
{
	int index = (int)if_nametoindex(netdev);

	for (const struct host_address *own = all->items; own < all->items + all->count; own++) {
		if (own->index != index || (facts->segment = segment_of(sysfs, all, own)) == NOT_KNOWN)
			continue;
		facts->index = index;
		facts->leaves_by = route_from(own->address, neighbour_of(all, own), vrf_of(sysfs, index));
		facts->arp_ignore = setting(sysfs, netdev, "arp_ignore");
		facts->arp_announce = setting(sysfs, netdev, "arp_announce");
		facts->arp_filter = setting(sysfs, netdev, "arp_filter");
		facts->rp_filter = setting(sysfs, netdev, "rp_filter");
		return;
	}
}
