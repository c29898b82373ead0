#include "probe/site.h"

#include <limits.h>
#include <stdlib.h>

#include "policy/export.h"
#include "policy/transports.h"
#include "util/array.h"
#include "util/libraries.h"

#define GPU_INITIATED_MODULE "ucx/libuct_ib_mlx5_gda.so.0"

static void read_file(struct sysfs *sysfs, const char *folder, const struct site_file *file,
		      struct site_facts *site)
{
	char path[PATH_MAX];

	if (!TEXT_FORMAT(path, "%s/%s", folder, file->name) || !sysfs_exists(sysfs, "%s", path))
		return;

	char *content = memory_new(CONFIG_MOST_FILE_BYTES, 1);

	sysfs_raw_text(sysfs, content, CONFIG_MOST_FILE_BYTES, path);
	config_add(site->config, file->prefix, content);
	free(content);
}

static void read_ucx_builds(struct sysfs *sysfs, const struct group *group, struct site_facts *site)
{
	static const char *const system_folders[] = {UCX_SYSTEM_FOLDERS};
	bool has_cuda = site->gpus & BIT(GPU_CUDA);
	char folder[PATH_MAX];

	for (size_t i = 0; i < group->ucx.libraries.count; i++) {
		const char *build = group->ucx.libraries.items[i] + 1;

		TEXT_FORMAT(folder, "%s/../etc/ucx", build);
		read_file(sysfs, folder, &consumers[CONSUMER_UCX]->site_file, site);
		site->has_gpu_initiated_ucx |= has_cuda && sysfs_exists(sysfs, "%s/" GPU_INITIATED_MODULE, build);
	}
	for (size_t i = 0; i < COUNT_OF(system_folders) && has_cuda; i++)
		site->has_gpu_initiated_ucx |= sysfs_exists(sysfs, "%s/" GPU_INITIATED_MODULE, system_folders[i]);
}

void site_read(struct sysfs *sysfs, const struct group *group, struct site_facts *site)
{
	char folder[64];

	*site = (struct site_facts){0};
	for (unsigned i = 0; i < CONSUMER_COUNT; i++)
		for (const char *rest = group->consumers & BIT(i) ? consumers[i]->site_file.folders : NULL;
		     rest && text_next_item(&rest, ' ', folder, sizeof(folder));)
			read_file(sysfs, folder, &consumers[i]->site_file, site);
	if (!(group->consumers & BIT(CONSUMER_UCX)))
		return;
	for (unsigned i = 0; i < GPU_KIND_COUNT; i++)
		site->gpus |= sysfs_exists(sysfs, "sys/module/%s", gpu_transports[i].module) ? BIT(i) : 0;
	read_ucx_builds(sysfs, group, site);
}
