/* For LD_AUDIT: makes the loader find no UCX, on a machine that has one. */
#include <link.h>
#include <string.h>

unsigned la_version(unsigned version)
{
	return version;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
	(void)cookie;
	return flag != LA_SER_ORIG && strstr(name, "libucp.so") ? "/nonexistent" : (char *)name;
}
