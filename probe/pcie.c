#include "probe/pcie.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_HOPS = 8, MOST_LANES = 32, VENDOR_QEMU = 0x1b36, VENDOR_VMWARE = 0x15ad };

/* `which` is "current" or "max". Speeds read "16.0 GT/s PCIe", "8 GT/s" or "Unknown"; no width is 0, 63 or 255. */
static struct pcie_link read_link(struct sysfs *sysfs, const char *folder, const char *which)
{
	char text[32], *end;

	sysfs_text(sysfs, text, sizeof(text), "%s/%s_link_speed", folder, which);

	double gts = strtod(text, &end);
	bool has_speed = text_starts(end, " GT/s") && gts > 0 && gts < 1000;
	int64_t lanes = text[0] ? sysfs_number(sysfs, 10, "%s/%s_link_width", folder, which) : NOT_KNOWN;

	return (struct pcie_link){has_speed ? (int)(gts * 1000) : NOT_KNOWN,
				  lanes > 0 && lanes <= MOST_LANES ? (int)lanes : NOT_KNOWN};
}

static bool falls_short(struct pcie_link link, struct pcie_link best)
{
	return (link.speed_mts != NOT_KNOWN && link.speed_mts < best.speed_mts) ||
	       (link.lanes != NOT_KNOWN && link.lanes < best.lanes);
}

/* A hypervisor's port claims what it likes, and hides the real slot. */
static bool is_emulated(struct sysfs *sysfs, const char *folder)
{
	int64_t vendor = sysfs_number(sysfs, 16, "%s/vendor", folder);

	return vendor == VENDOR_QEMU || vendor == VENDOR_VMWARE;
}

/* The class link spells out the way: ../../devices/pci0000:00/BRIDGE/.../CARD/infiniband/NAME. */
static void name_lower_end(struct sysfs *sysfs, int hop, struct device_facts *device)
{
	char link[PATH_MAX], way[PATH_MAX] = "";

	TEXT_COPY(device->pcie.lower_end, hop ? "a switch" : device->pci);
	TEXT_FORMAT(link, DEVICE_PATH, device->name);
	if (hop == 0 || readlinkat(sysfs->root, link, way, sizeof(way) - 1) < 0)
		return;
	for (int step = 0; step < 2 * hop + 2 && strchr(way, '/'); step++)
		*strrchr(way, '/') = '\0';
	if (strchr(basename(way), ':'))
		TEXT_COPY(device->pcie.lower_end, basename(way));
}

void pcie_read(struct sysfs *sysfs, struct device_facts *device)
{
	char lower[160], upper[sizeof(lower)];

	if (device->kind != DEVICE_PHYSICAL || !device->pci[0])
		return;
	TEXT_FORMAT(lower, DEVICE_PATH "/device", device->name);
	/* A link joins a function to its parent. A switch's two ports have none between them, hence two steps. */
	for (int hop = 0; hop < MOST_HOPS; hop++) {
		struct pcie_link link = read_link(sysfs, lower, "current");

		if (link.speed_mts == NOT_KNOWN && link.lanes == NOT_KNOWN)
			return;

		struct pcie_link own = read_link(sysfs, lower, "max");

		TEXT_FORMAT(upper, "%s/..", lower);
		if (falls_short(link, own)) {
			struct pcie_link other = read_link(sysfs, upper, "max");
			struct pcie_link best = {MIN(own.speed_mts, other.speed_mts), MIN(own.lanes, other.lanes)};

			if (falls_short(link, best) && !is_emulated(sysfs, upper)) {
				device->pcie = (struct pcie_facts){.link = link, .best = best};
				name_lower_end(sysfs, hop, device);
				return;
			}
		}
		TEXT_APPEND(lower, "/../..");
	}
}
