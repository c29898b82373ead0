#include "probe/gpus.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <string.h>
#include <unistd.h>

#include "policy/match.h"

enum { VENDOR_NVIDIA = 0x10de, VENDOR_QEMU = 0x1b36, VENDOR_VMWARE = 0x15ad, VENDOR_AMAZON = 0x1d0f };
enum { CLASS_VGA = 0x0300, BASE_CLASS_DISPLAY = 0x03, BASE_CLASS_ACCELERATOR = 0x12 };
enum { ACS_REDIRECTS = PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_EC };

#define PCI_FUNCTION "*:[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f].[0-7]"
#define DEVICES "sys/devices/"

static bool read_dword(FILE *config, long offset, uint32_t *value)
{
	uint8_t bytes[4];

	if (fseek(config, offset, SEEK_SET) < 0 || fread(bytes, sizeof(bytes), 1, config) != 1)
		return false;
	*value = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
	return true;
}

int acs_control(FILE *config)
{
	uint32_t header, words;
	long at = PCI_CFG_SPACE_SIZE;

	/* Each dword is a transaction on the bus, so none is read ahead. */
	setvbuf(config, NULL, _IONBF, 0);
	for (int left = PCI_CFG_SPACE_EXP_SIZE / 8; left > 0 && at >= PCI_CFG_SPACE_SIZE; left--) {
		if (!read_dword(config, at, &header) || header == UINT32_MAX)
			return NOT_KNOWN;
		if (PCI_EXT_CAP_ID(header) == PCI_EXT_CAP_ID_ACS)
			return read_dword(config, at + PCI_ACS_CAP, &words) ? (int)(words >> 16) : NOT_KNOWN;
		at = PCI_EXT_CAP_NEXT(header);
	}
	return 0;
}

static void read_acs(struct sysfs *sysfs, const char *bridge, int level, struct pci_place *place)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/config", bridge);

	int fd = openat(sysfs->root, path, O_RDONLY | O_CLOEXEC);
	FILE *config = fd < 0 ? NULL : memory_check(fdopen(fd, "r"));
	int control = config ? acs_control(config) : NOT_KNOWN;

	if (control == NOT_KNOWN)
		place->acs_unread |= BIT(level);
	else if (control & ACS_REDIRECTS)
		place->acs_redirects |= BIT(level);
	if (config)
		fclose(config);
}

/* The link spells out the way. It may go on below the function, to a sub-function or an RDMA device. */
static bool read_path(struct sysfs *sysfs, const char *link, struct pci_place *place)
{
	char target[PATH_MAX] = "", *start, *slash;

	if (readlinkat(sysfs->root, link, target, sizeof(target) - 1) < 0 || !(start = strstr(target, "/devices/")))
		return false;
	start += strlen("/devices/");
	while ((slash = strrchr(start, '/')) && !glob_matches(PCI_FUNCTION, slash + 1))
		*slash = '\0';
	if (slash && TEXT_COPY(place->path, start))
		return true;
	place->path[0] = '\0';
	return false;
}

/* Returns the vendor of the root port. */
static int64_t read_place(struct sysfs *sysfs, const char *link, struct gpu_facts *gpus, struct pci_place *place)
{
	char folder[PATH_MAX] = DEVICES, part[64], type[16];
	int64_t vendor = NOT_KNOWN;
	bool is_below_root_port = false;

	if (!read_path(sysfs, link, place))
		return vendor;

	const char *rest = place->path;

	for (int level = 0; level < MOST_PCI_LEVELS && text_next_item(&rest, '/', part, sizeof(part)) && *rest;
	     level++) {
		TEXT_APPEND(folder, "%s/", part);
		if (!is_below_root_port && glob_matches(PCI_FUNCTION, part)) {
			vendor = sysfs_number(sysfs, 16, "%svendor", folder);
			gpus->is_guest |=
				vendor == VENDOR_QEMU || vendor == VENDOR_VMWARE || vendor == VENDOR_AMAZON;
			is_below_root_port = true;
		} else if (is_below_root_port && !gpus->is_guest && vendor != VENDOR_NVIDIA) {
			read_acs(sysfs, folder, level, place);
		}
	}
	place->numa_node = (int)sysfs_number(sysfs, 10, DEVICES "%s/numa_node", place->path);
	sysfs_text(sysfs, type, sizeof(type), DEVICES "%s/iommu_group/type", place->path);
	place->iommu_translates = text_starts(type, "DMA");
	return vendor;
}

/* NVIDIA sells VGA cards for computing. AMD's are the graphics of a desktop processor, as a rule. */
static bool computes(int64_t pci_class, bool is_nvidia)
{
	return (pci_class >> 16 == BASE_CLASS_DISPLAY && (is_nvidia || pci_class >> 8 != CLASS_VGA)) ||
	       pci_class >> 16 == BASE_CLASS_ACCELERATOR;
}

static void add_gpus(struct sysfs *sysfs, const char *driver, struct gpu_facts *gpus)
{
	struct listing names = sysfs_list(sysfs, PCI_DRIVERS_PATH "/%s", driver);

	for (size_t i = 0; i < names.count && gpus->count < MOST_GPUS; i++) {
		struct gpu gpu = {.is_nvidia = text_equal(driver, "nvidia")};
		char link[PATH_MAX];

		TEXT_FORMAT(link, PCI_DRIVERS_PATH "/%s/%s", driver, listing_name(&names, i));
		if (!glob_matches(PCI_FUNCTION, listing_name(&names, i)) ||
		    !computes(sysfs_number(sysfs, 16, "%s/class", link), gpu.is_nvidia))
			continue;
		TEXT_COPY(gpu.pci, listing_name(&names, i));
		text_clean(gpu.pci);
		gpu.is_on_grace = read_place(sysfs, link, gpus, &gpu.place) == VENDOR_NVIDIA;
		gpus->items[gpus->count++] = gpu;
	}
	listing_free(&names);
}

/* The files that NCCL looks for. */
bool gpus_have_peer_memory(struct sysfs *sysfs)
{
	return sysfs_exists(sysfs, "sys/module/nvidia_peermem/version") ||
	       sysfs_exists(sysfs, "sys/kernel/mm/memory_peers/nv_mem/version") ||
	       sysfs_exists(sysfs, "sys/kernel/mm/memory_peers/nv_mem_nc/version");
}

void gpus_read(struct sysfs *sysfs, const struct group *group, struct node_facts *facts)
{
	struct gpu_facts *gpus = &facts->gpus;
	char name[PATH_MAX];

	gpus->is_guest = sysfs_contains(sysfs, CPU_FEATURE_HYPERVISOR, CPU_FEATURES_FILE);
	for (const char *drivers = GPU_DRIVERS; text_next_item(&drivers, '|', name, sizeof(name));)
		add_gpus(sysfs, name, gpus);
	if (gpus->count == 0)
		return;
	gpus->has_peer_memory = gpus_have_peer_memory(sysfs);
	gpus->nvidia_is_proprietary = sysfs_contains(sysfs, "P", "sys/module/nvidia/taint");
	for (struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		const struct port_rule *rule = match_owner(group, port);

		TEXT_FORMAT(name, DEVICE_PATH, port->device.name);
		if (rule && rule_serves_jobs(rule))
			read_place(sysfs, name, gpus, &port->place);
	}
}
