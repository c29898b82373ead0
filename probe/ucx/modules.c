#include "probe/ucx/modules.h"

#include "probe/sysfs.h"
#include "probe/trust.h"
#include "probe/ucx/trial.h"
#include "util/array.h"

bool ucx_lacks_verbs_module(void)
{
	static const char *const folders[] = {UCX_SYSTEM_FOLDERS};
	bool has_ucx = false, has_module = false;
	struct sysfs root;

	sysfs_open(&root, NULL);
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		has_ucx |= sysfs_exists(&root, "%s/" UCX_LIBRARY, folders[i]);
		has_module |= sysfs_exists(&root, "%s/ucx/libuct_ib.so.0", folders[i]);
	}
	sysfs_close(&root);
	return has_ucx && !has_module;
}
