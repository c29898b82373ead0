#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "check/stage.h"
#include "policy/adapter.h"
#include "probe/ucx/report.h"
#include "probe/ucx/trial.h"
#include "record/probe_cache.h"
#include "record/probe_lock.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"

#define HELD_BY_EARLIER "fabric-check trial held by an earlier one\n"

enum { LEAST_TIMEOUT_MS = 1000, MOST_AT_ONCE = 16 };

/* One build on one port. */
struct task {
	const struct middleware_stage *stage;
	struct port_facts *port;
	size_t build;
	const char *folder;
	uint64_t key;
	char cache_kind[48];
	struct probe_result result;
};

struct identities {
	bool known;
	uint64_t of[MOST_UCX_BUILDS];
};

static void identify_in_child(void *context, int out)
{
	const struct texts *folders = context;
	struct identities identities = {.known = true};

	for (size_t i = 0; i < folders->count; i++)
		identities.of[i] = ucx_build_identity(folders->items[i]);
	file_write_all(out, &identities, sizeof(identities));
}

static uint64_t hash_variables(const struct variables *variables)
{
	uint64_t hash = HASH_START;

	for (size_t i = 0; i < variables->count; i++) {
		hash = hash_add(hash, variables->items[i].name, strlen(variables->items[i].name) + 1);
		hash = hash_add(hash, variables->items[i].value, strlen(variables->items[i].value) + 1);
	}
	return hash;
}

static void name_build(const struct task *task, char *buffer, size_t size)
{
	text_format(buffer, size, "%s%s",
		    task->folder	       ? "the UCX in "
		    : task->stage->is_for_user ? "your UCX"
					       : "UCX",
		    task->folder ? task->folder : "");
}

/* Returns how many are left to run. A failure stands only for checks that waited while it was found. */
static size_t recall(struct task *tasks, size_t count)
{
	size_t left = 0;

	for (struct task *task = tasks; task < tasks + count; task++) {
		const struct middleware_stage *stage = task->stage;
		struct probe_cache cache = {task->port->label, task->cache_kind, task->key};
		struct probe_result stored;
		int64_t stored_ms;

		if (task->result.outcome == PROBE_NOT_RUN && stage->may_reuse &&
		    probe_cache_load(&stage->state, &cache, &stored, sizeof(stored), &stored_ms) &&
		    (stored.outcome < PROBE_FAILED || stored_ms > stage->started_ms)) {
			task->result = stored;
			task->result.is_reused = true;
		}
		left += task->result.outcome == PROBE_NOT_RUN;
	}
	return left;
}

static void try_in_child(void *context, int out)
{
	const struct task *task = context;
	const struct middleware_stage *stage = task->stage;
	const struct checks *checks = &stage->inputs.group->settings.checks;
	struct ucx_trial trial = {
		.folder = task->folder,
		.port = task->port->label,
		.variables = stage->variables,
		.keeps_environment = stage->is_for_user,
		.max_message_bytes = checks->max_message_bytes,
		.timeout_ms = MAX(checks->deadline.ucx_ms / 3, LEAST_TIMEOUT_MS),
	};
	char subject[128];
	struct probe_lock request = {.subject = subject, .deadline_ms = stage->deadline_ms};
	struct probe_result refusal;

	TEXT_FORMAT(subject, "%s.ucx%zu", task->port->label, task->build);
	if (probe_lock_take(&stage->state, &request, &refusal))
		ucx_trial_become(&trial, out);
	file_write_all(out, HELD_BY_EARLIER, strlen(HELD_BY_EARLIER));
}

static void conclude(struct task *task, const struct child *child)
{
	struct probe_result result = ucx_report_read(child);
	struct probe_cache cache = {task->port->label, task->cache_kind, task->key};
	char build[128];

	name_build(task, build, sizeof(build));
	task->result.outcome = result.outcome;
	TEXT_FORMAT(task->result.detail, "%s: %s", build, result.detail);
	if (result.outcome == PROBE_FAILED && adapter_of(&task->port->device)->is_foreign_to_ucx)
		task->result.outcome = PROBE_UNSUPPORTED;
	if (child->length == strlen(HELD_BY_EARLIER) &&
	    memcmp(child->output, HELD_BY_EARLIER, child->length) == 0) {
		task->result.outcome = PROBE_TIMED_OUT;
		TEXT_FORMAT(task->result.detail, "%s, whose earlier trial is still blocked", build);
	} else if (result.outcome == PROBE_NOT_RUN) {
		task->result = middleware_unanswered(task->stage, child, build);
	}
	if (task->result.outcome <= PROBE_FAILED)
		probe_cache_store(&task->stage->state, &cache, &task->result, sizeof(task->result));
}

static void run(struct task *tasks, size_t count, int64_t deadline_ms)
{
	for (size_t next = 0; next < count;) {
		struct task *started[MOST_AT_ONCE];
		struct child children[MOST_AT_ONCE];
		size_t running = 0;

		for (; next < count && running < MOST_AT_ONCE; next++) {
			if (tasks[next].result.outcome == PROBE_NOT_RUN) {
				started[running] = &tasks[next];
				child_start(&children[running++], try_in_child, &tasks[next]);
			}
		}
		child_await(children, running, deadline_ms);
		for (size_t i = 0; i < running; i++) {
			conclude(started[i], &children[i]);
			child_free(&children[i]);
		}
	}
}

static void give_up(struct task *tasks, size_t count, const char *why)
{
	for (struct task *task = tasks; task < tasks + count; task++) {
		if (task->result.outcome == PROBE_NOT_RUN) {
			task->result.outcome = PROBE_TIMED_OUT;
			name_build(task, task->result.detail, sizeof(task->result.detail));
			TEXT_APPEND(task->result.detail, ", %s", why);
		}
	}
}

static void settle(const struct middleware_stage *stage, struct task *tasks, size_t count)
{
	struct probe_lock request = {.subject = "ucx", .deadline_ms = stage->deadline_ms};
	struct probe_result refusal;

	if (recall(tasks, count) == 0)
		return;
	/* Jobs that start together wait for one trial and share it. */
	if (probe_lock_take(&stage->state, &request, &refusal) && recall(tasks, count) > 0)
		run(tasks, count, stage->deadline_ms);
	probe_lock_release(&request);
	give_up(tasks, count, "whose trial for another job did not end in time");
}

static size_t plan(const struct middleware_stage *stage, const struct texts *folders,
		   const struct identities *identities, struct task *tasks)
{
	uint64_t environment = hash_variables(stage->variables);
	size_t count = 0;

	for (size_t build = 0; build < folders->count; build++) {
		for (size_t i = 0; i < stage->facts->port_count; i++) {
			if (!export_ucx_may_use(&stage->inputs, i))
				continue;

			struct task *task = &tasks[count++];

			*task = (struct task){.stage = stage,
					      .port = &stage->facts->ports[i],
					      .build = build,
					      .folder = folders->items[build]};
			task->key = middleware_key(stage, task->port, identities->of[build] ^ environment);
			/* Jobs across other groups get other settings, and should not evict each other's passes. */
			TEXT_FORMAT(task->cache_kind, "ucx%zu-%02x", build, (unsigned)(environment >> 56));
		}
	}
	return count;
}

void middleware_try_ucx(const struct middleware_stage *stage)
{
	static const char *found_by_loader[] = {NULL};
	struct texts folders = stage->inputs.group->ucx.libraries;
	struct identities identities = {0};

	if (folders.count && !stage->is_for_user) {
		child_ask(identify_in_child, &folders, stage->deadline_ms - clock_now_ms(), &identities,
			  sizeof(identities));
	} else {
		folders = (struct texts){found_by_loader, 1};
		identities = (struct identities){true, {ucx_build_identity(NULL)}};
	}

	struct task *tasks = memory_new(folders.count * stage->facts->port_count, sizeof(*tasks));
	size_t count = plan(stage, &folders, &identities, tasks);

	if (identities.known)
		settle(stage, tasks, count);
	give_up(tasks, count, "whose files could not be looked at in time");
	for (size_t i = 0; i < count; i++)
		if (probe_outcome_weight(tasks[i].result.outcome) >
		    probe_outcome_weight(tasks[i].port->ucx.outcome))
			tasks[i].port->ucx = tasks[i].result;
	free(tasks);
}
