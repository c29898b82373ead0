#include "probe/cable/this_end.h"

#include <arpa/inet.h>
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "policy/address.h"
#include "probe/link.h"

/* Above it lie multicast's, and the one that a port has before the subnet manager has seen it. */
enum { LAST_UNICAST_LID = 0xbfff };

/* A VLAN on a bond has two levels below it. */
enum { MOST_LEVELS = 4 };

#define OF_PORT(file) PORT_PATH "/" file, port->device.name, port->number

/* A slot's address lacks the function, and in some the device too. */
static void read_slot(struct sysfs *sysfs, const char *pci, struct cable *cable)
{
	struct listing slots = pci[0] ? sysfs_list(sysfs, "sys/bus/pci/slots") : (struct listing){0};
	char address[32];

	for (size_t i = 0; i < slots.count && !cable->slot[0]; i++)
		if (sysfs_text(sysfs, address, sizeof(address), "sys/bus/pci/slots/%s/address",
			       listing_name(&slots, i)) &&
		    address[0] && text_starts(pci, address))
			TEXT_COPY(cable->slot, listing_name(&slots, i));
	listing_free(&slots);
}

static void read_infiniband(struct sysfs *sysfs, const struct port_rule *rule, const struct port_facts *port,
			    struct cable *cable)
{
	struct port_facts with_ipoib = *port;
	int64_t lid = port_is_active(port) ? sysfs_number(sysfs, 16, OF_PORT("lid")) : NOT_KNOWN;
	uint64_t gid[2];
	char text[64];

	cable->lid = lid > 0 && lid <= LAST_UNICAST_LID ? (int)lid : 0;
	sysfs_text(sysfs, text, sizeof(text), OF_PORT("gids/0"));
	if (inet_pton(AF_INET6, text, gid) == 1 && gid[1]) {
		TEXT_FORMAT(cable->hardware_address, "0x%016" PRIx64, be64toh(gid[1]));
		inet_ntop(AF_INET6, gid, cable->gid, sizeof(cable->gid));
	}
	if (port->link.ipoib == IPOIB_UNKNOWN)
		ipoib_read(sysfs, rule, &with_ipoib);
	TEXT_COPY(cable->interface, with_ipoib.link.netdev);
	if (with_ipoib.link.ipv4_known)
		inet_ntop(AF_INET, with_ipoib.link.ipv4, cable->ip, sizeof(cable->ip));
}

/* An interface that is set down takes its GIDs with it. Its card, or the software device on it, still names it. */
static void find_interface(struct sysfs *sysfs, const struct port_facts *port, struct cable *cable)
{
	const char *device = port->device.name;

	if (sysfs_text(sysfs, cable->interface, sizeof(cable->interface), OF_PORT("gid_attrs/ndevs/0")) ||
	    sysfs_text(sysfs, cable->interface, sizeof(cable->interface), DEVICE_PATH "/parent", device))
		return;

	struct listing names = sysfs_list(sysfs, DEVICE_PATH "/device/net", device);

	for (size_t i = 0; i < names.count && !cable->interface[0]; i++)
		if (sysfs_number(sysfs, 10, DEVICE_PATH "/device/net/%s/dev_port", device,
				 listing_name(&names, i)) == port->number - 1)
			TEXT_COPY(cable->interface, listing_name(&names, i));
	listing_free(&names);
}

static void read_ethernet(struct sysfs *sysfs, const struct port_facts *port, struct cable *cable)
{
	const struct gid_facts *gid = &port->link.gid;

	TEXT_COPY(cable->interface, port->link.netdev);
	if (!cable->interface[0])
		find_interface(sysfs, port, cable);
	if (cable->interface[0])
		sysfs_text(sysfs, cable->hardware_address, sizeof(cable->hardware_address), NETDEV_PATH "/address",
			   cable->interface);
	if (gid->index == NOT_KNOWN)
		return;
	inet_ntop(AF_INET6, gid->address, cable->gid, sizeof(cable->gid));
	if (gid_is_ipv4(gid->address))
		inet_ntop(AF_INET, gid->address + 12, cable->ip, sizeof(cable->ip));
	else if (!gid_is_link_local(gid->address))
		TEXT_COPY(cable->ip, cable->gid);
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_LEVELS deep
static void list_lowest(struct sysfs *sysfs, const char *interface, int level, struct known_cable *known)
{
	struct listing names =
		level < MOST_LEVELS ? sysfs_list(sysfs, NETDEV_PATH, interface) : (struct listing){0};
	bool is_lowest = true;

	for (size_t i = 0; i < names.count; i++) {
		if (text_starts(listing_name(&names, i), "lower_")) {
			list_lowest(sysfs, listing_name(&names, i) + strlen("lower_"), level + 1, known);
			is_lowest = false;
		}
	}
	if (is_lowest)
		TEXT_JOIN(known->lower_interfaces, ",", interface);
	listing_free(&names);
}

void this_end_read(struct sysfs *sysfs, const struct port_rule *rule, const struct port_facts *port,
		   struct known_cable *known)
{
	struct cable read = {0};

	read_slot(sysfs, port->device.pci, &read);
	if (port->link_layer == LINK_LAYER_ETHERNET)
		read_ethernet(sysfs, port, &read);
	else
		read_infiniband(sysfs, rule, port, &read);
	known->lower_interfaces[0] = '\0';
	if (port->link_layer == LINK_LAYER_ETHERNET && read.interface[0])
		list_lowest(sysfs, read.interface, 0, known);
	text_clean(read.interface);
	text_clean(read.slot);
	text_clean(read.hardware_address);
	known_cable_take_this_end(known, port, &read);
}
