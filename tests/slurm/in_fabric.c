/*
 * For LD_PRELOAD beside ibsim's libumad2sim. That library takes its adapter from SIM_HOST, and makes its sysfs in
 * the working directory. A hook leaves both behind, so this keeps them.
 */
#include <stdlib.h>
#include <unistd.h>

#include "util/library.h"

int clearenv(void)
{
	const char *host = getenv("SIM_HOST");
	int (*clear)(void);

	/* Clearing frees only the list, and leaves the texts that the process was started with. */
	if (!library_find(RTLD_NEXT, "clearenv", &clear) || clear() != 0)
		return -1;
	return host ? setenv("SIM_HOST", host, 1) : 0;
}

int chdir(const char *path)
{
	int (*change)(const char *);

	return library_find(RTLD_NEXT, "chdir", &change) ? change(strcmp(path, "/") == 0 ? "/tmp" : path) : -1;
}
