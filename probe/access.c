#include "probe/access.h"

#include <sys/stat.h>
#include <sys/xattr.h>

static void find_uverbs(struct sysfs *sysfs, const struct device_facts *device, char *name, size_t size)
{
	/* The device's own folder spares a look through those of all virtual functions. */
	struct listing candidates = sysfs_list(sysfs, DEVICE_PATH "/device/infiniband_verbs", device->name);
	char owner[sizeof(device->name)];

	if (candidates.count == 0) {
		listing_free(&candidates);
		candidates = sysfs_list(sysfs, "sys/class/infiniband_verbs");
	}
	name[0] = '\0';
	for (size_t i = 0; i < candidates.count && !name[0]; i++)
		if (sysfs_text(sysfs, owner, sizeof(owner), "sys/class/infiniband_verbs/%s/ibdev",
			       listing_name(&candidates, i)) &&
		    text_equal(owner, device->name))
			text_format(name, size, "%s", listing_name(&candidates, i));
	listing_free(&candidates);
}

/* A site may give the devices to a group, or to an access list, on purpose. A file that is absent is not closed. */
static bool is_closed(struct sysfs *sysfs, const char *path, mode_t others_need, struct device_facts *device)
{
	mode_t group_needs = others_need << 3;
	struct stat status;
	char absolute[80];

	if (!sysfs_status(sysfs, path, &status) || (status.st_mode & others_need) == others_need)
		return false;
	TEXT_FORMAT(absolute, "/%s", path);
	if ((status.st_mode & group_needs) == group_needs &&
	    (status.st_gid != 0 || (sysfs->is_live && getxattr(absolute, "system.posix_acl_access", NULL, 0) > 0)))
		return false;
	TEXT_COPY(device->closed_file, absolute);
	device->closed_mode = status.st_mode & 0777;
	return true;
}

void access_read(struct sysfs *sysfs, struct device_facts *device)
{
	char uverbs[32], path[64];

	find_uverbs(sysfs, device, uverbs, sizeof(uverbs));
	device->has_uverbs = uverbs[0] != '\0';
	TEXT_FORMAT(path, "dev/infiniband/%s", uverbs);
	if (uverbs[0] && !is_closed(sysfs, "dev/infiniband", S_IXOTH, device))
		is_closed(sysfs, path, S_IROTH | S_IWOTH, device);
}
