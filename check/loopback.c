#include "probe/loopback.h"

#include <string.h>
#include <sys/param.h>

#include "check/runner.h"
#include "util/hash.h"
#include "util/limit.h"

enum { LEAST_TIMEOUT_MS = 500 };

static struct loopback_plan plan_of(const struct probe_stage *stage)
{
	const struct checks *checks = &stage->collection->group->settings.checks;
	int64_t lockable_bytes = limit_lockable_bytes() / (int64_t)stage->device_port_count;

	/* Two tries that see no completion must fit in the deadline, or the fault would pass for a timeout. */
	return (struct loopback_plan){(size_t)MIN(checks->max_message_bytes, MAX(lockable_bytes / 4, 1)),
				      MAX(checks->deadline.quick_ms / 4, LEAST_TIMEOUT_MS)};
}

static void plan(struct probe_task task, struct probe_tasks *tasks)
{
	const struct link_facts *link = &task.port->link;
	char text[160];

	TEXT_FORMAT(text, "%zu %d %d", plan_of(task.stage).max_message_bytes, link->rate_mbps, link->mtu_bytes);
	task.key = port_key(task.port, hash_add(HASH_START, text, strlen(text)));
	TEXT_COPY(task.cache_kind, "loopback");
	probe_tasks_add(tasks, &task);
}

static void run(struct probe_task *task, int out)
{
	struct loopback_plan sizes = plan_of(task->stage);

	(void)out;
	task->result = loopback_run(task->stage->verbs, &sizes, task->port);
}

const struct probe_operations loopback_operations = {.plan = plan, .run = run};
