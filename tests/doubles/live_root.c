#include "tests/doubles/live_root.h"

#include "probe/sysfs.h"

/* The linker's --wrap gives these their names. */
bool open_real(struct sysfs *sysfs, const char *sysroot) __asm__("__real_sysfs_open");
bool open_redirected(struct sysfs *sysfs, const char *sysroot) __asm__("__wrap_sysfs_open");

/* No test may see the devices of the machine that runs it. */
const char *live_root = "/nonexistent";

bool open_redirected(struct sysfs *sysfs, const char *sysroot)
{
	bool opened = open_real(sysfs, sysroot ? sysroot : live_root);

	sysfs->is_live = !sysroot;
	return opened;
}
