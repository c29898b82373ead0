#include "probe/link.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/adapter.h"
#include "policy/address.h"
#include "probe/ethtool.h"

enum {
	LARGEST_TABLE = 4096,
	USABLE_GIDS = 256, /* verbs gives the index of a source GID eight bits */
	/* The kernel fills tables from the front. Only a port with nothing usable has all its slots read. */
	EMPTY_SLOTS_AT_END = 16,
	/* The headers that the kernel's iboe_get_mtu sets aside. */
	ROCE_HEADER_BYTES = 96,
	NOMINAL_MBPS = 100000,
	UNKNOWN_SPEED_MBPS = 2500,
	UNKNOWN_MODE_MBPS = 40000,
};

#define OF_PORT(file) PORT_PATH "/" file, port->device.name, port->number

static int as_int(int64_t number)
{
	return number > INT32_MAX ? NOT_KNOWN : (int)number;
}

/* "200 Gb/sec (4X HDR)", "2.5 Gb/sec (1X)" */
static void read_rate(struct sysfs *sysfs, struct port_facts *port)
{
	char text[64], *end;

	sysfs_text(sysfs, text, sizeof(text), OF_PORT("rate"));

	double gbps = strtod(text, &end);

	if (!text_starts(end, " Gb/sec") || !(gbps > 0 && gbps < 1e6))
		return;
	port->link.rate_mbps = (int)(gbps * 1000);

	const char *bracket = strchr(end, '(');
	long lanes = bracket ? strtol(bracket + 1, &end, 10) : 0;

	if (lanes > 0 && lanes <= 16 && *end == 'X')
		port->link.lanes = (int)lanes;
}

static void choose_gid(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port)
{
	static const struct subnet anywhere;
	struct gid_facts *chosen = &port->link.gid;
	int best = GRADE_UNUSABLE, last_filled = 0;

	for (int index = 0; index < USABLE_GIDS && best < GRADE_BEST; index++) {
		struct gid_facts gid = {.table_known = true, .index = index};
		char text[64];

		if (best != GRADE_UNUSABLE && index > last_filled + EMPTY_SLOTS_AT_END)
			break;
		/* Old kernels fail the read of an empty slot. */
		if (!sysfs_text(sysfs, text, sizeof(text), OF_PORT("gids/%d"), index) &&
		    !sysfs_exists(sysfs, OF_PORT("gids/%d"), index))
			break;
		chosen->table_known = true;
		if (inet_pton(AF_INET6, text, gid.address) != 1 || !gid_grade(gid.address, false, &anywhere))
			continue;
		last_filled = index;
		sysfs_text(sysfs, text, sizeof(text), OF_PORT("gid_attrs/types/%d"), index);
		gid.is_roce_v2 = text_equal(text, "RoCE v2");

		int grade = gid_grade(gid.address, gid.is_roce_v2, &rule->subnet);

		if (grade > best) {
			best = grade;
			*chosen = gid;
		}
	}
}

static void choose_pkey(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port)
{
	int best = GRADE_UNUSABLE, last_filled = 0;

	for (int index = 0; index < LARGEST_TABLE && best < GRADE_BEST; index++) {
		if (best != GRADE_UNUSABLE && index > last_filled + EMPTY_SLOTS_AT_END)
			break;

		int value = as_int(sysfs_number(sysfs, 16, OF_PORT("pkeys/%d"), index));

		/* A slot that fails to read may hold the very key. */
		if (value == NOT_KNOWN) {
			port->link.pkey.table_known &=
				best != GRADE_UNUSABLE || !sysfs_exists(sysfs, OF_PORT("pkeys/%d"), index);
			break;
		}
		port->link.pkey.table_known = true;
		if (value & PKEY_PARTITION)
			last_filled = index;
		if (pkey_grade(value, rule->pkey) > best) {
			best = pkey_grade(value, rule->pkey);
			port->link.pkey = (struct pkey_facts){.table_known = true, .index = index, .value = value};
		}
	}
}

/* The interface of a GID, and the largest MTU whose packets fit in its frames. */
static bool read_netdev(struct sysfs *sysfs, struct port_facts *port, int gid_index, int header_bytes)
{
	struct link_facts *link = &port->link;

	if (!sysfs_text(sysfs, link->netdev, sizeof(link->netdev), OF_PORT("gid_attrs/ndevs/%d"), gid_index))
		return false;

	int64_t frame_bytes = sysfs_number(sysfs, 10, NETDEV_PATH "/mtu", link->netdev);

	for (int bytes = 256; bytes <= 4096 && bytes + header_bytes <= frame_bytes; bytes *= 2)
		link->mtu_bytes = bytes;
	return true;
}

/* Every active InfiniBand port that can carry traffic has at least the subnet's prefix in its first GID. */
static void mark_if_without_address(struct sysfs *sysfs, struct port_facts *port)
{
	char text[64];

	sysfs_text(sysfs, text, sizeof(text), OF_PORT("gids/0"));
	if (!text[0] || text[strspn(text, "0:")])
		return;
	port->link.gid.table_known = true;
	port->device.kind = DEVICE_MANAGEMENT;
}

/*
 * A port in switchdev mode, or with RoCE turned off, carries only raw Ethernet. A partial capture, which names no
 * driver, may just lack the table.
 */
static void mark_if_without_gid_table(struct sysfs *sysfs, struct port_facts *port)
{
	if (port->link_layer != LINK_LAYER_ETHERNET || port->device.is_iwarp || !port->device.driver[0] ||
	    port->link.state == NOT_KNOWN || port->link.gid.table_known || sysfs_exists(sysfs, OF_PORT("gids/0")))
		return;
	port->link.gid.table_known = port->link.lacks_gid_table = true;
	port->device.kind = DEVICE_MANAGEMENT;
}

static bool is_in_vrf(struct sysfs *sysfs, const char *netdev)
{
	char master[32];

	return sysfs->is_live && netdev[0] &&
	       sysfs_link(sysfs, master, sizeof(master), NETDEV_PATH "/master", netdev) &&
	       ethtool_has_driver(master, "vrf");
}

/* 1 for an interface that is no bond. */
static int count_members(struct sysfs *sysfs, const char *netdev)
{
	char members[256], name[32];
	int count = 0;

	sysfs_text(sysfs, members, sizeof(members), NETDEV_PATH "/bonding/slaves", netdev);
	for (const char *rest = members; text_next_item(&rest, ' ', name, sizeof(name));)
		count++;
	return MAX(count, 1);
}

/*
 * The kernel rounds a borrowed speed to one of InfiniBand's, and prints one that it does not know as 2.5 Gb/s. mlx5
 * prints 40 for such a one, and for a bond the rate of its first member.
 */
static void read_interface_speed(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port)
{
	struct link_facts *link = &port->link;
	bool is_borrowed = adapter_of(&port->device)->borrows_rate;
	bool is_guess = link->rate_mbps == (is_borrowed ? UNKNOWN_SPEED_MBPS : UNKNOWN_MODE_MBPS);

	/* The read waits for the network's lock, so it is made only where it can change the answer. */
	if (link->rate_mbps >= rule->rate_mbps && (rule->bandwidth.percent < 0 || !(is_borrowed || is_guess)))
		return;

	int speed_mbps = link->netdev[0] ? as_int(sysfs_number(sysfs, 10, NETDEV_PATH "/speed", link->netdev)) : 0;

	if (speed_mbps <= 0) {
		link->rate_is_nominal = is_guess;
	} else if (is_borrowed || is_guess) {
		link->flow_mbps = speed_mbps / count_members(sysfs, link->netdev);
		link->rate_mbps = speed_mbps;
	} else if (speed_mbps > link->rate_mbps) {
		link->flow_mbps = link->rate_mbps;
		link->rate_mbps = speed_mbps;
	}
}

static void mark_nominal_rate(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port)
{
	const struct adapter *adapter = adapter_of(&port->device);
	struct link_facts *link = &port->link;
	bool is_ethernet = port->link_layer == LINK_LAYER_ETHERNET;

	/* A sound Ethernet link of 100 Gb/s has one, two or four lanes, by its cable. */
	link->width_is_nominal = is_ethernet || adapter->borrows_rate;
	/* A partial capture names no driver, and then only its link layer shows EFA. */
	if (port->link_layer == LINK_LAYER_UNKNOWN || adapter->has_nominal_rate) {
		link->rate_is_nominal = link->rate_mbps == NOMINAL_MBPS;
		link->width_is_nominal = true;
	} else if (adapter->borrows_rate || (is_ethernet && adapter->guesses_ethernet_rate)) {
		read_interface_speed(sysfs, rule, port);
	} else if (device_is_among(&port->device, adapter->faster_than_old_kernels)) {
		link->rate_is_nominal = link->rate_mbps == link->lanes * UNKNOWN_SPEED_MBPS;
	}
}

void link_read(struct sysfs *sysfs, const struct port_rule *rule, struct port_facts *port)
{
	port->link = (struct link_facts){
		.state = as_int(sysfs_number(sysfs, 10, OF_PORT("state"))),
		.rate_mbps = NOT_KNOWN,
		.lanes = NOT_KNOWN,
		.mtu_bytes = NOT_KNOWN,
		.gid.index = NOT_KNOWN,
		.pkey.index = NOT_KNOWN,
	};
	port->link_known = true;
	if (!port_is_active(port)) {
		char text[48];

		sysfs_text(sysfs, text, sizeof(text), OF_PORT("phys_state"));
		TEXT_COPY(port->link.physical_state, text + strspn(text, "0123456789: "));
		mark_if_without_gid_table(sysfs, port);
		return;
	}
	read_rate(sysfs, port);
	if (port->device.is_iwarp) {
		/* Its only GID is its MAC address, which is no address to choose. */
		read_netdev(sysfs, port, 0, 0);
	} else if (port->link_layer == LINK_LAYER_ETHERNET) {
		choose_gid(sysfs, rule, port);
		mark_if_without_gid_table(sysfs, port);
		port->link.ipv4_known = read_netdev(sysfs, port, port->link.gid.index, ROCE_HEADER_BYTES) &&
					gid_is_ipv4(port->link.gid.address);
		memcpy(port->link.ipv4, port->link.gid.address + 12, sizeof(port->link.ipv4));
		port->link.is_in_vrf = is_in_vrf(sysfs, port->link.netdev);
	} else if (port->link_layer == LINK_LAYER_INFINIBAND) {
		mark_if_without_address(sysfs, port);
		choose_pkey(sysfs, rule, port);
		if (rule->ipoib)
			ipoib_read(sysfs, rule, port);
	}
	mark_nominal_rate(sysfs, rule, port);
}
