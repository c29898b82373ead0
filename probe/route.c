#include "probe/route.h"

#include <stdio.h>
#include <string.h>

enum { TYPE_INFINIBAND = 32 };

static bool is_usable(struct sysfs *sysfs, const struct node_facts *facts, const char *netdev)
{
	char state[16];

	for (size_t i = 0; i < facts->port_count; i++)
		if (text_equal(facts->ports[i].link.netdev, netdev))
			return false;
	/* A route outlasts the carrier. */
	sysfs_text(sysfs, state, sizeof(state), NETDEV_PATH "/operstate", netdev);
	return (text_equal(state, "up") || text_equal(state, "unknown")) &&
	       sysfs_number(sysfs, 10, NETDEV_PATH "/type", netdev) != TYPE_INFINIBAND;
}

/* Each line has the interface, the destination, the gateway, four more numbers and the mask. */
void route_find_interface(struct sysfs *sysfs, struct node_facts *facts)
{
	char table[16384], *rest, netdev[sizeof(facts->tcp_interface)], mask[9];

	sysfs_text(sysfs, table, sizeof(table), "proc/net/route");
	for (char *line = strtok_r(table, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		if (sscanf(line, "%15s %*s %*s %*s %*s %*s %*s %8[0-9A-F]", netdev, mask) != 2 ||
		    !is_usable(sysfs, facts, netdev))
			continue;

		bool is_default = text_equal(mask, "00000000");

		/* A bridge for containers leads to no other node. */
		if (is_default || (!facts->tcp_interface[0] && sysfs_exists(sysfs, NETDEV_PATH "/device", netdev)))
			TEXT_COPY(facts->tcp_interface, netdev);
		if (is_default)
			return;
	}
}
