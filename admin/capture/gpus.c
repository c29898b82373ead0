#include "admin/capture/gpus.h"

#include <string.h>

#include "policy/match.h"
#include "probe/gpus.h"

static bool enter_path(struct walk *walk, char folder[PATH_MAX], const char *path)
{
	char part[NAME_MAX + 1];

	folder[0] = '\0';
	while (text_next_item(&path, '/', part, sizeof(part)))
		if (!walk_enter(walk, folder, part))
			return false;
	return true;
}

/* Each function or device in the folder, and each bridge above it. Returns whether there is any. */
static bool take_places(struct walk *walk, const char *folder, const char *glob)
{
	struct listing names = sysfs_list(&walk->sysfs, "%s", folder);
	char link[PATH_MAX], path[PATH_MAX];
	bool is_any = false;

	for (size_t i = 0; i < names.count; i++) {
		TEXT_FORMAT(link, "%s/%s", folder, listing_name(&names, i));
		if (!glob_matches(glob, listing_name(&names, i)) || !enter_path(walk, path, link))
			continue;
		is_any = true;
		for (char *slash; (slash = strrchr(path, '/')); *slash = '\0') {
			if (!glob_matches("*:*:*.[0-7]", slash))
				continue;
			walk_take(walk, path, "vendor|class|numa_node", TAKE_CONTENT);
			walk_take(walk, path, "iommu_group/type", TAKE_CONTENT);
			/* Only a bridge's, as reading a GPU's would wake it. */
			if (sysfs_contains(&walk->sysfs, "0x0604", "%s/class", path))
				walk_take(walk, path, "config", TAKE_CONTENT);
		}
	}
	listing_free(&names);
	return is_any;
}

void take_gpus(struct walk *walk)
{
	char driver[16], folder[PATH_MAX];
	bool has_gpus = false;

	for (const char *drivers = GPU_DRIVERS; text_next_item(&drivers, '|', driver, sizeof(driver));) {
		TEXT_FORMAT(folder, PCI_DRIVERS_PATH "/%s", driver);
		has_gpus |= take_places(walk, folder, "*:*");
	}
	if (!has_gpus)
		return;
	walk_take(walk, "", CPU_FEATURES_FILE, TAKE_CONTENT);
	walk_take(walk, "", "sys/module/nvidia|nvidia_peermem/taint|version", TAKE_CONTENT);
	walk_take(walk, "", "sys/kernel/mm/memory_peers/nv_mem|nv_mem_nc/version", TAKE_CONTENT);
	take_places(walk, "sys/class/infiniband", "*");
}
