#include "admin/capture/roce.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "policy/stand_ins.h"

static void list_interfaces(struct sysfs *sysfs, const char *port, struct numbering *interfaces)
{
	struct listing slots = sysfs_list(sysfs, "%s/gid_attrs/ndevs", port);
	char name[32];

	for (size_t i = 0; i < slots.count; i++)
		if (sysfs_text(sysfs, name, sizeof(name), "%s/gid_attrs/ndevs/%s", port, listing_name(&slots, i)) &&
		    name[0])
			numbering_of(interfaces, name, strlen(name));
	listing_free(&slots);
}

void roce_write_file(struct sysfs *sysfs, FILE *out)
{
	struct listing devices = sysfs_list(sysfs, "sys/class/infiniband");
	struct host_addresses addresses = {0};
	struct numbering interfaces = {0};
	char port[PATH_MAX];

	for (size_t i = 0; i < devices.count; i++) {
		struct listing numbers = sysfs_list(sysfs, DEVICE_PATH "/ports", listing_name(&devices, i));

		for (size_t j = 0; j < numbers.count; j++) {
			TEXT_FORMAT(port, DEVICE_PATH "/ports/%s", listing_name(&devices, i),
				    listing_name(&numbers, j));
			if (sysfs_contains(sysfs, "Ethernet", "%s/link_layer", port))
				list_interfaces(sysfs, port, &interfaces);
		}
		listing_free(&numbers);
	}
	if (interfaces.count && sysfs->is_live)
		addresses = host_addresses_read();
	for (size_t i = 0; i < interfaces.count; i++) {
		struct roce_facts facts = roce_read(sysfs, &addresses, interfaces.items[i], true);

		if (facts.was_asked)
			roce_write_line(interfaces.items[i], &facts, out);
	}
	free(addresses.items);
	numbering_free(&interfaces);
	listing_free(&devices);
}
