/*
 * Stands in for libfabric.so.1, and filters as its verbs provider does.
 *
 * LIBFABRIC_DOUBLE lists its offers, as "PROVIDER/DOMAIN/INTERFACE ...", or is "crash" or "hang". An interface of
 * "-" is none. Each fi_getinfo adds a line to the file that LIBFABRIC_DOUBLE_LOG names, if it is set.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe/libfabric.h"

enum { MOST_OFFERS = 16, NO_DATA = -61 };

static bool passes(const char *variable, const char *name)
{
	const char *prefix = getenv(variable);

	return !prefix || strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_offered(const char *provider, const char *domain, const char *interface)
{
	const char *providers = getenv("FI_PROVIDER");

	if (providers && !strstr(providers, provider))
		return false;
	return strcmp(provider, "verbs") != 0 || (passes("FI_VERBS_DEVICE_NAME", domain) &&
						  (interface[0] == '-' || passes("FI_VERBS_IFACE", interface)));
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags, const void *hints,
	       struct fabric_offer **list)
{
	static struct {
		struct fabric_offer offer;
		struct fabric_endpoint endpoint;
		struct fabric_domain domain;
		struct fabric_fabric fabric;
	} offers[MOST_OFFERS], *next = offers;
	char *rest = getenv("LIBFABRIC_DOUBLE");
	const char *path = getenv("LIBFABRIC_DOUBLE_LOG");
	FILE *log = path ? fopen(path, "a") : NULL;

	(void)version, (void)node, (void)service, (void)flags, (void)hints;
	if (log) {
		fputs("asked\n", log);
		fclose(log);
	}
	if (rest && strcmp(rest, "crash") == 0)
		abort();
	while (rest && strcmp(rest, "hang") == 0)
		pause();
	*list = NULL;
	for (char *fields; (fields = strsep(&rest, " ")) && next < offers + MOST_OFFERS;) {
		next->fabric.provider = strsep(&fields, "/");
		next->domain.name = strsep(&fields, "/");
		if (!fields || !is_offered(next->fabric.provider, next->domain.name, fields))
			continue;
		next->offer =
			(struct fabric_offer){*list, .endpoint = &next->endpoint, &next->domain, &next->fabric};
		*list = &next++->offer;
	}
	return *list ? 0 : NO_DATA;
}
