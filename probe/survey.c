#include "probe/survey.h"

#include <errno.h>
#include <string.h>

#include "policy/adapter.h"
#include "policy/match.h"
#include "probe/access.h"

enum { NODE_TYPE_RNIC = 4 };

static void read_place(struct sysfs *sysfs, struct device_facts *device)
{
	char parent[64];

	sysfs_link(sysfs, parent, sizeof(parent), DEVICE_PATH "/device", device->name);
	if (glob_matches("*:[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f].[0-7]", parent))
		TEXT_COPY(device->pci, parent);
	if (sysfs_exists(sysfs, DEVICE_PATH "/device/physfn", device->name))
		device->kind = DEVICE_VIRTUAL_FUNCTION;
	/* A sub-function is to its card what a virtual function is. */
	for (const struct adapter *adapter = adapters; adapter->family; adapter++)
		if (adapter->sub_function && text_starts(parent, adapter->sub_function))
			device->kind = DEVICE_VIRTUAL_FUNCTION;
}

static void read_identity(struct sysfs *sysfs, struct device_facts *device)
{
	const char *name = device->name;

	device->is_iwarp = sysfs_number(sysfs, 10, DEVICE_PATH "/node_type", name) == NODE_TYPE_RNIC;
	device->incarnation = sysfs_inode(sysfs, DEVICE_PATH, name);
	/* A software device may borrow its network card's `device` link, and with it that card's driver. */
	if (sysfs_exists(sysfs, DEVICE_PATH "/parent", name) ||
	    (device->is_iwarp && sysfs_contains(sysfs, "Software iWARP stack", DEVICE_PATH "/node_desc", name))) {
		if (device->kind == DEVICE_PHYSICAL)
			device->kind = DEVICE_SOFTWARE;
		TEXT_COPY(device->driver, software_family(device->is_iwarp));
	} else {
		sysfs_link(sysfs, device->driver, sizeof(device->driver), DEVICE_PATH "/device/driver", name);
	}
	sysfs_text(sysfs, device->guid, sizeof(device->guid), DEVICE_PATH "/node_guid", name);
	sysfs_text(sysfs, device->board_id, sizeof(device->board_id), DEVICE_PATH "/board_id", name);
	sysfs_text(sysfs, device->hca_type, sizeof(device->hca_type), DEVICE_PATH "/hca_type", name);
	sysfs_text(sysfs, device->firmware, sizeof(device->firmware), DEVICE_PATH "/fw_ver", name);

	/* In a guest their slots tell nothing, and their product data may be hidden. */
	const char *boards = adapter_of(device)->management_boards;

	if (boards && text_list_holds(boards, ',', device->board_id))
		device->kind = DEVICE_MANAGEMENT;
}

/* False for anything but the kernel's three words. "Unknown" is an answer: EFA gives it. */
static bool read_link_layer(struct sysfs *sysfs, struct port_facts *port)
{
	char text[32];

	sysfs_text(sysfs, text, sizeof(text), PORT_PATH "/link_layer", port->device.name, port->number);
	port->link_layer = text_equal(text, "InfiniBand") ? LINK_LAYER_INFINIBAND
			   : text_equal(text, "Ethernet") ? LINK_LAYER_ETHERNET
							  : LINK_LAYER_UNKNOWN;
	return port->link_layer != LINK_LAYER_UNKNOWN || text_equal(text, "Unknown");
}

static void add_ports(struct sysfs *sysfs, const struct group *group, const struct device_facts *device,
		      struct node_facts *facts)
{
	struct listing numbers = sysfs_list(sysfs, DEVICE_PATH "/ports", device->name);

	for (size_t i = 0; i < numbers.count; i++) {
		int64_t number;

		if (!text_to_number(listing_name(&numbers, i), 10, UINT8_MAX, &number))
			continue;
		facts->ports = memory_grow(facts->ports, facts->port_count, sizeof(*facts->ports));

		struct port_facts *port = &facts->ports[facts->port_count++];

		*port = (struct port_facts){.device = *device, .number = (int)number};
		TEXT_FORMAT(port->label, "%s:%d", device->name, port->number);
		text_clean(port->label);
		/* Without it, no rule can tell whether the port is its own. */
		if (!read_link_layer(sysfs, port) && match_may_judge(group, port)) {
			port->is_link_layer_unread = true;
			port->attempt = probe_result_of(PROBE_INCONCLUSIVE, "could not read the link layer of %s",
							port->label);
		}
	}
	listing_free(&numbers);
}

/* Only root may read it. The three errors are those of a card that has none. */
static bool says_it_manages(struct sysfs *sysfs, const struct device_facts *device, bool *is_unread)
{
	errno = 0;

	bool manages = sysfs_contains(sysfs, "SW_MNG", DEVICE_PATH "/device/vpd", device->name);

	*is_unread |= errno && errno != ENOENT && errno != EINVAL && errno != ENODEV;
	return manages;
}

/*
 * The card that manages NVSwitches shows four InfiniBand functions in one slot, and says so in the product data
 * of some of them. That data is slow to read, so only a slot with more than two is asked.
 */
static void mark_management_functions(struct sysfs *sysfs, struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++) {
		const struct device_facts *extra = &facts->ports[i].device;
		bool manages = false, is_unread = false;

		if (extra->kind != DEVICE_PHYSICAL || !glob_matches("*.[23]", extra->pci) ||
		    facts->ports[i].link_layer != LINK_LAYER_INFINIBAND)
			continue;
		for (size_t j = 0; j < facts->port_count && !manages; j++)
			manages = devices_share_a_slot(extra, &facts->ports[j].device) &&
				  says_it_manages(sysfs, &facts->ports[j].device, &is_unread);
		for (size_t j = 0; j < facts->port_count; j++) {
			struct device_facts *device = &facts->ports[j].device;

			if (manages && devices_share_a_slot(extra, device))
				device->kind = DEVICE_MANAGEMENT;
			else if (is_unread && devices_share_a_slot(extra, device))
				device->is_kind_unknown = true;
		}
	}
}

/*
 * A card with several planes has a second device on its PCI function, with a port for each plane. It is for subnet
 * management alone, and the kernel gives it no uverbs device.
 */
static bool is_plane(const struct node_facts *facts, const struct port_facts *port)
{
	const struct device_facts *device = &port->device;

	if (device->has_uverbs || device->kind == DEVICE_SOFTWARE || port->link_layer != LINK_LAYER_INFINIBAND)
		return false;
	for (const struct port_facts *other = facts->ports; other < facts->ports + facts->port_count; other++)
		if (other->device.has_uverbs && other->device.kind != DEVICE_SOFTWARE && device->pci[0] &&
		    text_equal(other->device.pci, device->pci))
			return true;
	return device_name_is_of_planes(device->name);
}

/* Unlike other management functions they can't be named, as a rule with their card's `pci` would do that. */
static void drop_planes(struct node_facts *facts)
{
	for (size_t i = facts->port_count; i-- > 0;)
		if (is_plane(facts, &facts->ports[i]))
			memmove(&facts->ports[i], &facts->ports[i + 1],
				(--facts->port_count - i) * sizeof(*facts->ports));
}

void survey_ports(struct sysfs *sysfs, const struct group *group, struct node_facts *facts)
{
	struct listing names = sysfs_list(sysfs, "sys/class/infiniband");

	for (size_t i = 0; i < names.count; i++) {
		struct device_facts device = {0};

		/* Xeon Phi's scif device leads to the cards in this machine, not to a fabric. */
		if (!TEXT_COPY(device.name, listing_name(&names, i)) || glob_matches("scif[0-9]*", device.name))
			continue;
		read_place(sysfs, &device);
		if (device.kind == DEVICE_VIRTUAL_FUNCTION && !match_names_device(group, &device)) {
			facts->has_unlisted_devices = true;
			continue;
		}
		read_identity(sysfs, &device);
		access_read(sysfs, &device);
		add_ports(sysfs, group, &device, facts);
	}
	listing_free(&names);
	drop_planes(facts);
	mark_management_functions(sysfs, facts);
}
