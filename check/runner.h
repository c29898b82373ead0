/*
 * Runs every kind of probe (policy/probe_kinds.h) under its lock, its cache and its deadline.
 *
 * A stored pass is reused while its key is the same. A failure is shared with the checks that were waiting while it
 * was found, and with jobs for checks.reuse, unless the node is still booting. So is a middleware's timeout, for
 * ten times as long. No other outcome is stored.
 */
#pragma once

#include "check/collect.h"
#include "check/quick.h"

/* So that a probe ends its own children that hang, and answers, before it is ended itself. */
enum { PROBE_REPLY_MS = 100 };

struct probe_stage {
	const struct collection *collection;

	/* For SCOPE_DEVICE. The caller is a child that holds the device's lock. */
	struct port_facts *port;
	struct loopback_device *verbs;
	size_t device_port_count;

	/* For middleware. */
	struct quick_check *check;
	const struct quick_request *request;

	int64_t uptime_ms;
};

/* One run of a probe, such as one build of UCX on one port. */
struct probe_task {
	const struct probe_stage *stage;
	size_t kind;
	struct port_facts *port; /* NULL for the node */
	const char *folder;	 /* of the library's build, if the policy names one */
	char name[128];		 /* of the middleware, for messages */
	char lock[128], cache_kind[48];
	uint64_t key; /* of all that the result depends on. If 0, `run` uses the cache itself. */
	struct probe_result result;
};

struct probe_tasks {
	struct probe_task *items;
	size_t count;
};

struct probe_operations {
	/* Adds a copy of `task` for each run that is due. One that has a result already is not run. */
	void (*plan)(struct probe_task task, struct probe_tasks *tasks);
	/* For SCOPE_DEVICE it fills task->result. Middleware runs in a child of its own, and answers on `out`. */
	void (*run)(struct probe_task *task, int out);
	/* Fills task->result from that answer. False if there is none. */
	bool (*read)(struct probe_task *task, struct child *child);
};

#define KIND_OPERATIONS(kind, name, ...) extern const struct probe_operations name##_operations;
PROBE_KINDS(KIND_OPERATIONS)

/* Runs the kinds of SCOPE_DEVICE if the stage has a port, or else the others. Returns whether any was due. */
bool probes_run(const struct probe_stage *stage);

/* While set, this process and its children store no probe that does not pass: the next job makes its own. */
void probes_keep_only_passes(bool only_passes);

void probe_tasks_add(struct probe_tasks *tasks, const struct probe_task *task);

/* `answer` may be the first member of a structure of `size` bytes. It holds nothing of use after a miss. */
bool probe_task_reuse(const struct probe_task *task, struct probe_result *answer, size_t size);
void probe_task_store(const struct probe_task *task, const struct probe_result *answer, size_t size);

/* A hash of each build's files, or of the system's where none is named. False if they gave no answer in time. */
bool ucx_identify(const struct texts *folders, int64_t deadline_ms, uint64_t identities[MOST_UCX_BUILDS]);

/* Adds what any result depends on: a link that has come back, or a driver that was loaded again, is probed anew. */
uint64_t port_key(const struct port_facts *port, uint64_t key);

/* Adds what a middleware's pass depends on besides the library: the policy, the boot, and this port. */
uint64_t middleware_key(const struct probe_stage *stage, const struct port_facts *port, uint64_t key);
