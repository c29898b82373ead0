/* What a child does with one device. Any of it can block for ever. */
#pragma once

#include "check/collect.h"

struct device_work {
	const struct collection *collection;
	struct port_facts *ports; /* all of one device */
	size_t port_count;
	int64_t uptime_ms;
};

/* The first device from ports[from] on that has a port which a rule judges. Its port_count is 0 if none has. */
struct device_work device_next(const struct collection *collection, const struct node_facts *facts, size_t from);

/* Probes a device_work's ports side by side. Sends their facts as they grow, so that a hang loses only the rest. */
void device_probe(void *context, int out);
