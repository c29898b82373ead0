#include "check/runner.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/probe_cache.h"
#include "util/file.h"
#include "util/hash.h"

enum { MOST_AT_ONCE = 16, FAIR_TRIAL_MS = 5000, TIMEOUT_REUSE_FACTOR = 10 };

#define OPERATIONS_OF(kind, name, ...) &name##_operations,
static const struct probe_operations *const operations[] = {PROBE_KINDS(OPERATIONS_OF)};

uint64_t port_key(const struct port_facts *port, uint64_t key)
{
	const struct link_facts *link = &port->link;
	char text[256];

	TEXT_FORMAT(text, "%llx %lld %s %d %d %d %d", (unsigned long long)port->device.incarnation,
		    (long long)port->counters[FLAP_INDEX].reading.value, port->device.firmware, link->gid.index,
		    link->pkey.index, link->pkey.value, link->is_in_vrf);
	return hash_add(hash_add(key, text, strlen(text)), link->gid.address, sizeof(link->gid.address));
}

uint64_t middleware_key(const struct probe_stage *stage, const struct port_facts *port, uint64_t key)
{
	static char boot_id[40];
	char text[256];

	if (!boot_id[0])
		file_read_start(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id) - 1);
	TEXT_FORMAT(text, "%s %llx %s %s %d", boot_id, (unsigned long long)stage->check->policy->hash, port->label,
		    port->link.netdev, port_mtu_bytes(port));
	return port_key(port, hash_add(key, text, strlen(text)));
}

void probe_tasks_add(struct probe_tasks *tasks, const struct probe_task *task)
{
	tasks->items = memory_grow(tasks->items, tasks->count, sizeof(*task));
	tasks->items[tasks->count] = *task;
	/* The policy is part of a middleware's key, and the two must not evict each other. */
	if (task->stage->collection->is_comparison && !task->stage->port)
		TEXT_APPEND(tasks->items[tasks->count].cache_kind, "-last-good");
	/* Middleware would only wait for its own packets. The loopback still opens the device. */
	if (task->port && !task->stage->port && port_why_not_to_itself(task->port))
		tasks->items[tasks->count].result =
			probe_result_of(PROBE_UNSUPPORTED, "%s", port_why_not_to_itself(task->port));
	tasks->count++;
}

static struct probe_cache cache_of(const struct probe_task *task)
{
	return (struct probe_cache){task->port ? task->port->label : probe_kinds[task->kind].name, task->cache_kind,
				    task->key};
}

bool probe_task_reuse(const struct probe_task *task, struct probe_result *answer, size_t size)
{
	const struct collection *collection = task->stage->collection;
	struct probe_cache cache = cache_of(task);
	int64_t stored_ms;

	if (!probe_cache_load(&collection->state, &cache, answer, size, &stored_ms))
		return false;

	bool is_of_device = probe_kinds[task->kind].scope == SCOPE_DEVICE;
	bool is_first_look = is_of_device && probe_failed_to_open(answer) && stored_ms < collection->second_look_ms;
	bool overlapped = collection->state.access == STATE_WRITE && stored_ms > collection->started_ms;
	const struct checks *checks = &collection->group->settings.checks;
	bool is_recent = collection->started_ms - stored_ms < checks->reuse_ms;
	/* A library changes only with its key, but an adapter can break at any time. */
	bool pass_holds = collection->may_reuse && (is_of_device ? answer->outcome == PROBE_PASSED && is_recent
								 : answer->outcome < PROBE_FAILED);
	/* Each job would otherwise wait out the whole deadline. The health check still tries again. */
	bool timeout_is_recent = answer->outcome == PROBE_TIMED_OUT &&
				 collection->started_ms - stored_ms < TIMEOUT_REUSE_FACTOR * checks->reuse_ms;
	bool failure_holds = collection->may_reuse_failure &&
			     ((answer->outcome == PROBE_FAILED && is_recent) || timeout_is_recent) &&
			     !checks_take_as_booting(checks, task->stage->uptime_ms);

	answer->is_reused = true;
	return !is_first_look && (overlapped || pass_holds || failure_holds);
}

static bool keeps_only_passes;

void probes_keep_only_passes(bool only_passes)
{
	keeps_only_passes = only_passes;
}

void probe_task_store(const struct probe_task *task, const struct probe_result *answer, size_t size)
{
	struct probe_cache cache = cache_of(task);
	const struct collection *collection = task->stage->collection;
	/* A deadline that was cut very short says little of the library. */
	bool had_time = !collection->cut_ms || collection->deadline_ms - collection->started_ms >= FAIR_TRIAL_MS;
	bool is_slow_middleware = answer->outcome == PROBE_TIMED_OUT && !task->stage->port && had_time;

	if (keeps_only_passes && answer->outcome >= PROBE_FAILED)
		return;
	if (task->key && (answer->outcome <= PROBE_FAILED || is_slow_middleware) &&
	    !(task->stage->collection->is_comparison && task->stage->port))
		probe_cache_store(&task->stage->collection->state, &cache, answer, size);
}

/* Returns whether any is left to run. */
static bool reuse_stored(const struct probe_tasks *tasks)
{
	bool is_any_left = false;

	for (size_t i = 0; i < tasks->count; i++) {
		struct probe_task *task = &tasks->items[i];
		struct probe_result stored;

		if (task->result.outcome == PROBE_NOT_RUN && task->key &&
		    probe_task_reuse(task, &stored, sizeof(stored)))
			task->result = stored;
		is_any_left |= task->result.outcome == PROBE_NOT_RUN;
	}
	return is_any_left;
}

/* Middleware that hangs never makes its device a stuck one. */
static void give_up(struct probe_task *task, struct probe_result why)
{
	task->result = probe_result_of(why.outcome == PROBE_STUCK ? PROBE_TIMED_OUT : why.outcome, "%s, which %s",
				       task->name, why.detail);
}

/* The answer starts with whether the child got its lock. */
static void run_in_child(void *context, int out)
{
	struct probe_task *task = context;
	struct probe_lock lock = collection_lock(task->stage->collection, task->lock);
	struct probe_result refusal = {0};
	bool is_locked = probe_lock_take(&task->stage->collection->state, &lock, &refusal);

	if (file_write_all(out, &refusal, sizeof(refusal)) && is_locked)
		operations[task->kind]->run(task, out);
}

static void take_answer(struct probe_task *task, struct child *child)
{
	const struct collection *collection = task->stage->collection;
	struct probe_result *refusal = child_take(child, sizeof(*refusal), collection->deadline_ms);

	if (refusal && refusal->outcome != PROBE_NOT_RUN)
		give_up(task, *refusal);
	else if (!refusal || !operations[task->kind]->read(task, child))
		give_up(task, attempt_unanswered(child, MAX(collection->deadline_ms - collection->started_ms, 0)));
	probe_task_store(task, &task->result, sizeof(task->result));
	free(refusal);
	child_free(child);
}

static void run_in_children(const struct probe_tasks *tasks, int64_t deadline_ms)
{
	for (size_t next = 0; next < tasks->count;) {
		struct probe_task *started[MOST_AT_ONCE];
		struct child children[MOST_AT_ONCE];
		size_t running = 0;

		for (; next < tasks->count && running < MOST_AT_ONCE; next++) {
			if (tasks->items[next].result.outcome == PROBE_NOT_RUN) {
				started[running] = &tasks->items[next];
				child_start(&children[running++], run_in_child, &tasks->items[next]);
			}
		}
		child_await(children, running, deadline_ms);
		for (size_t i = 0; i < running; i++)
			take_answer(started[i], &children[i]);
	}
}

/* Jobs that start together wait for one run and share it. Without a key, that is up to the child. */
static void run_under_lock(const struct collection *collection, const struct probe_tasks *tasks)
{
	struct probe_lock lock = collection_lock(collection, probe_kinds[tasks->items->kind].name);
	struct probe_result refusal;

	if (tasks->items->key && !probe_lock_take(&collection->state, &lock, &refusal)) {
		for (size_t i = 0; i < tasks->count; i++)
			if (tasks->items[i].result.outcome == PROBE_NOT_RUN)
				give_up(&tasks->items[i], refusal);
	} else if (reuse_stored(tasks)) {
		run_in_children(tasks, collection->deadline_ms);
	}
	probe_lock_release(&lock);
}

bool probes_run(const struct probe_stage *stage)
{
	bool was_any_due = false;

	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		struct probe_tasks tasks = {0};

		if ((probe_kinds[kind].scope == SCOPE_DEVICE) != (stage->port != NULL))
			continue;
		operations[kind]->plan((struct probe_task){stage, kind, .port = stage->port}, &tasks);
		if (reuse_stored(&tasks) && !stage->port)
			run_under_lock(stage->collection, &tasks);
		for (size_t i = 0; i < tasks.count; i++) {
			struct probe_task *task = &tasks.items[i];
			struct probe_result *worst =
				&(task->port ? task->port->probes : stage->check->facts.probes)[kind];

			if (stage->port && task->result.outcome == PROBE_NOT_RUN) {
				operations[kind]->run(task, -1);
				probe_task_store(task, &task->result, sizeof(task->result));
			}
			/* A failure outweighs all doubt. */
			if (worst->outcome != PROBE_FAILED &&
			    (task->result.outcome == PROBE_FAILED || task->result.outcome > worst->outcome))
				*worst = task->result;
		}
		was_any_due |= tasks.count > 0;
		free(tasks.items);
	}
	return was_any_due;
}
