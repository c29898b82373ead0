/*
 * Stands in for libdat2.so.2. An entry opens if it is in the registry that DAT_OVERRIDE names, unless its name
 * holds "broken", "starved" or "hung". Each attempt adds the name to the file that LIBDAT_DOUBLE_LOG names.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))
#define NOT_REGISTERED 0x800a0064U
#define INSUFFICIENT_RESOURCES 0x80030000U

static FILE *open_named_by(const char *variable, const char *mode)
{
	const char *path = getenv(variable);

	return path ? fopen(path, mode) : NULL;
}

/* The version and the thread safety are part of the key. */
static bool is_registered(const char *name, uint32_t major, uint32_t minor, bool thread_safe)
{
	FILE *registry = open_named_by("DAT_OVERRIDE", "r");
	char key[512], line[512];
	bool found = false;

	if (!registry)
		return false;
	snprintf(key, sizeof(key), "%s u%u.%u %sthreadsafe ", name, major, minor, thread_safe ? "" : "non");
	while (fgets(line, sizeof(line), registry))
		found |= strncmp(line, key, strlen(key)) == 0 && !strchr(line, '\r');
	fclose(registry);
	return found;
}

uint32_t dat_ia_openv(const char *name, int queue_length UNUSED, void **events UNUSED, void **adapter UNUSED,
		      uint32_t major, uint32_t minor, int thread_safe)
{
	FILE *log = open_named_by("LIBDAT_DOUBLE_LOG", "a");

	if (log) {
		fprintf(log, "%s\n", name);
		fclose(log);
	}
	while (strstr(name, "hung"))
		pause();
	if (strstr(name, "starved"))
		return INSUFFICIENT_RESOURCES;
	return strstr(name, "broken") || !is_registered(name, major, minor, thread_safe) ? NOT_REGISTERED : 0;
}

uint32_t dat_ia_close(void *adapter UNUSED, int flags UNUSED)
{
	return 0;
}

uint32_t dat_strerror(uint32_t status, const char **major, const char **minor UNUSED)
{
	*major = status == NOT_REGISTERED ? "DAT_PROVIDER_NOT_FOUND" : "DAT_INSUFFICIENT_RESOURCES";
	return 0;
}
