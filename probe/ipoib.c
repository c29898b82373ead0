#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "policy/address.h"
#include "probe/link.h"

enum { GUID_DIGITS = 16 };

/* A port's GUID is the end both of its first GID and of its interfaces' hardware address. */
static bool last_digits(const char *text, char guid[GUID_DIGITS + 1])
{
	size_t missing = GUID_DIGITS;

	guid[GUID_DIGITS] = '\0';
	for (size_t i = strlen(text); i > 0 && missing > 0; i--)
		if (text[i - 1] != ':')
			guid[--missing] = text[i - 1];
	return missing == 0;
}

bool netdev_address(const char *netdev, bool takes_aliases, struct sockaddr_in6 *address)
{
	struct ifaddrs *all;

	*address = (struct sockaddr_in6){.sin6_family = AF_UNSPEC};
	if (getifaddrs(&all) < 0)
		return false;
	for (const struct ifaddrs *one = all; one && address->sin6_family != AF_INET; one = one->ifa_next) {
		const struct sockaddr_in6 *found = (const void *)one->ifa_addr;
		const char *alias = text_after_prefix(one->ifa_name, netdev);

		if (!found || !alias || (alias[0] && !(takes_aliases && alias[0] == ':')))
			continue;
		if (found->sin6_family == AF_INET)
			memcpy(address, found, sizeof(struct sockaddr_in));
		/* An IPv6 link-local address comes by itself, so it shows no configuration. */
		else if (found->sin6_family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&found->sin6_addr))
			*address = *found;
	}
	freeifaddrs(all);
	return true;
}

static enum ipoib_state state_of(struct sysfs *sysfs, const char *netdev, struct link_facts *link)
{
	int64_t flags = sysfs_number(sysfs, 16, NETDEV_PATH "/flags", netdev);
	struct sockaddr_in6 address;
	char operstate[32];

	sysfs_text(sysfs, operstate, sizeof(operstate), NETDEV_PATH "/operstate", netdev);
	if (text_equal(operstate, "down") || text_equal(operstate, "lowerlayerdown") ||
	    (flags != NOT_KNOWN && !(flags & IFF_UP)))
		return IPOIB_DOWN;
	/* A bond's members have no address of their own, and a capture shows none at all. In doubt, say ready. */
	if (!sysfs->is_live || sysfs_exists(sysfs, NETDEV_PATH "/master", netdev) ||
	    !netdev_address(netdev, true, &address))
		return IPOIB_READY;
	if (address.sin6_family == AF_INET && !link->ipv4_known) {
		memcpy(link->ipv4, (char *)&address + offsetof(struct sockaddr_in, sin_addr), sizeof(link->ipv4));
		link->ipv4_known = true;
	}
	return address.sin6_family == AF_UNSPEC ? IPOIB_NO_ADDRESS : IPOIB_READY;
}

void ipoib_read(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port)
{
	if (!port_is_active(port) || port->link_layer != LINK_LAYER_INFINIBAND)
		return;

	char text[80], guid[GUID_DIGITS + 1], other[GUID_DIGITS + 1];
	struct listing netdevs = sysfs_list(sysfs, "sys/class/net");

	sysfs_text(sysfs, text, sizeof(text), PORT_PATH "/gids/0", port->device.name, port->number);
	if (netdevs.count && last_digits(text, guid))
		port->link.ipoib = IPOIB_ABSENT;
	for (size_t i = 0; i < netdevs.count && port->link.ipoib != IPOIB_UNKNOWN; i++) {
		const char *netdev = listing_name(&netdevs, i);

		sysfs_text(sysfs, text, sizeof(text), NETDEV_PATH "/address", netdev);
		if (!last_digits(text, other) || !text_equal(guid, other))
			continue;

		int64_t pkey = sysfs_number(sysfs, 16, NETDEV_PATH "/pkey", netdev);
		enum ipoib_state state = state_of(sysfs, netdev, &port->link);
		/* The job's partition is preferred, but a site may run IP in another. */
		bool is_preferred = rule->pkey != NOT_KNOWN && !((pkey ^ rule->pkey) & PKEY_PARTITION);

		if (state > port->link.ipoib || (state == port->link.ipoib && is_preferred)) {
			port->link.ipoib = state;
			TEXT_COPY(port->link.netdev, netdev);
		}
	}
	listing_free(&netdevs);
}
