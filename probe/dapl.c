#include "probe/dapl.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/array.h"
#include "util/error.h"
#include "util/library.h"

/* From dat.h and dat_error.h, which distributions no longer ship. */
enum { DAT_TYPE_MASK = 0x3fff0000, DAT_INSUFFICIENT_RESOURCES = 0x30000, DAT_CLOSE_ABRUPT = 0 };
enum { EVENT_QUEUE_LENGTH = 8, MOST_REGISTRY_BYTES = 1024 * 1024 };

static bool names_what_is_absent(struct sysfs *sysfs, const struct dat_entry *entry)
{
	struct in_addr address;

	if (!dat_entry_uses_rdma_cm(entry))
		return !sysfs_exists(sysfs, PORT_PATH, entry->device, entry->port);
	return inet_pton(AF_INET, entry->device, &address) != 1 && !sysfs_exists(sysfs, NETDEV_PATH, entry->device);
}

void dapl_read_registry(struct sysfs *sysfs, const char *own_path, struct dat_conf *conf, struct dapl_facts *facts)
{
	static const char *const places[] = {DAT_CONF_PLACES};
	char *text = memory_new(MOST_REGISTRY_BYTES + 2, 1), resolved[4096];

	if (own_path && realpath(own_path, resolved))
		own_path = resolved;
	for (size_t i = 0; i < (own_path ? 1 : COUNT_OF(places)) && !facts->is_present; i++) {
		TEXT_COPY(facts->path, own_path ? own_path : places[i]);
		facts->is_present =
			sysfs_raw_text(sysfs, text, MOST_REGISTRY_BYTES + 2, own_path ? own_path : places[i] + 1);
	}
	if (strlen(text) > MOST_REGISTRY_BYTES) {
		sysfs->trouble = EFBIG;
		text[0] = '\0';
	}
	dat_conf_parse(text, conf);
	free(text);
	facts->first_bad_line = conf->first_bad_line;
	facts->has_windows_form = conf->has_windows_form;
	for (size_t i = 0; i < conf->count; i++)
		if (names_what_is_absent(sysfs, &conf->entries[i]) && facts->stale_count++ == 0)
			TEXT_COPY(facts->first_stale, conf->entries[i].name);
}

struct probe_result dapl_load(struct libdat *libdat, const struct dat_entry *const *entries, size_t count)
{
	struct probe_result result = {.outcome = PROBE_INCONCLUSIVE};
	int registry = memfd_create("dat.conf", 0);
	char path[32];

	for (size_t i = 0; i < count; i++)
		if (registry < 0 || dprintf(registry, "%s\n", entries[i]->line) < 0)
			return probe_result_of(PROBE_INCONCLUSIVE, "a registry in memory: %s", strerror(errno));
	TEXT_FORMAT(path, "/proc/self/fd/%d", registry);
	setenv("DAT_OVERRIDE", path, 1);

	void *library = dlopen("libdat2.so.2", RTLD_NOW | RTLD_GLOBAL);

	if (library && library_find(library, "dat_ia_openv", &libdat->open) &&
	    library_find(library, "dat_ia_close", &libdat->close) &&
	    library_find(library, "dat_strerror", &libdat->explain))
		return (struct probe_result){.outcome = PROBE_PASSED};
	TEXT_COPY(result.detail, dlerror());
	if (strstr(result.detail, "No such file") || strstr(result.detail, "undefined symbol"))
		result.outcome = PROBE_FAILED;
	return result;
}

struct probe_result dapl_open(const struct libdat *libdat, const struct dat_entry *entry)
{
	void *events = NULL, *adapter = NULL;
	const char *major = "an unknown error", *minor = "";

	errno = 0;

	/* Thread safety is part of the key that libdat looks the name up by. */
	uint32_t status = libdat->open(entry->name, EVENT_QUEUE_LENGTH, &events, &adapter, entry->major,
				       entry->minor, entry->is_thread_safe);
	bool lacked = (status & DAT_TYPE_MASK) == DAT_INSUFFICIENT_RESOURCES || error_lack(errno) >= LACK_PRIVILEGE;
	struct probe_result result = {.outcome = lacked ? PROBE_INCONCLUSIVE : PROBE_FAILED};

	if (status == 0) {
		libdat->close(adapter, DAT_CLOSE_ABRUPT);
		return (struct probe_result){.outcome = PROBE_PASSED};
	}
	/* libdat gives one code for a missing library and for a missing port. */
	if (dlopen(entry->library, RTLD_LAZY))
		libdat->explain(status, &major, &minor);
	else
		major = dlerror();
	TEXT_FORMAT(result.detail, "%s does not open: %s %s", entry->name, major, minor);
	text_trim(result.detail);
	return result;
}
