#include "probe/libfabric.h"

#include <stdio.h>
#include <unistd.h>

#include "util/file.h"
#include "util/library.h"

#define LIBRARY "libfabric.so.1"

/* 1.5, the first with today's memory registration modes. A release refuses a version above its own. */
enum { API_VERSION = 1 << 16 | 5 };

void libfabric_find(const char *folders, char *path, size_t size)
{
	char folder[PATH_MAX];

	while (folders && text_next_item(&folders, ':', folder, sizeof(folder)))
		if (folder[0] == '/' && text_format(path, size, "%s/" LIBRARY, folder) && access(path, F_OK) == 0)
			return;
	text_copy(path, size, LIBRARY);
}

void libfabric_list_offers(const char *path, int out)
{
	int (*get_info)(uint32_t version, const char *node, const char *service, uint64_t flags, const void *hints,
			struct fabric_offer **offers);
	struct probe_result result = {.outcome = PROBE_PASSED};
	struct fabric_offer *offers = NULL;
	void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);

	if (!library || !library_find(library, "fi_getinfo", &get_info)) {
		result = probe_result_of(PROBE_UNSUPPORTED, "libfabric does not load: %s", dlerror());
		if (strstr(result.detail, ": " LIBRARY ": cannot open shared object file: No such"))
			result.outcome = PROBE_ABSENT;
	} else if (get_info(API_VERSION, NULL, NULL, 0, NULL, &offers) != 0) {
		offers = NULL;
	}
	file_write_all(out, &result, sizeof(result));
	for (; offers; offers = offers->next)
		if (offers->fabric && offers->fabric->provider && offers->domain && offers->domain->name &&
		    offers->endpoint)
			dprintf(out, "%s %s %d\n", offers->fabric->provider, offers->domain->name,
				offers->endpoint->type);
}
