/* Gathers a node's facts within a deadline: a child lists the ports, then one child a device probes them. */
#pragma once

#include "check/standby.h"
#include "policy/policy.h"
#include "record/probe_lock.h"
#include "util/child.h"

struct collection {
	const struct group *group;
	const char *sysroot; /* NULL on a live node; otherwise no device is opened */
	struct state state;
	int64_t started_ms, deadline_ms;
	int64_t cut_ms; /* by which the caller's own end, or the time kept for a second look, has shortened the
			   policy's deadline */
	int64_t second_look_ms; /* an open that failed before this is tried again */
	bool opens_no_device, reads_all_versions;
	bool may_reuse; /* a stored pass may stand for a new probe */
	bool may_reuse_failure;
	bool is_comparison; /* under the last good policy: it leaves what is stored for the current one as it is */
	struct standbys *standbys; /* NULL unless the devices' children are to stay */
};

/* The caller frees facts->ports. */
void collect_facts(const struct collection *collection, struct node_facts *facts);

struct probe_lock collection_lock(const struct collection *collection, const char *subject);

/* For sysfs that could not be read, by its errno. */
struct probe_result attempt_unreadable(const char *sysroot, int number);

/* Why a child gave no answer. */
struct probe_result attempt_unanswered(const struct child *child, int64_t allowed_ms);

/* What a child does with one device. Any of it can block for ever. */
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

/* Whether that child has sent them all, and now stands by. */
bool device_stands_by(const struct child *child);
