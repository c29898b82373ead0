#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "probe/ucx/report.h"
#include "probe/ucx/trial.h"
#include "prolog/middleware/stage.h"
#include "prolog/record/memo.h"
#include "prolog/record/turn.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"

#define HELD_BY_EARLIER "fabric-check trial held by an earlier one\n"

enum { LEAST_PATIENCE_MS = 1000, MOST_AT_ONCE = 16 };

/* One build on one port. */
struct task {
	const struct middleware_stage *stage;
	struct port_facts *port;
	size_t build;
	const char *folder;
	uint64_t key;
	char memo_kind[48];
	struct proof proof;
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
		struct memo memo = {task->port->label, task->memo_kind, task->key};
		struct proof stored;
		int64_t stored_ms;

		if (task->proof.outcome == PROOF_NOT_RUN && stage->may_reuse &&
		    memo_recall(&stage->state, &memo, &stored, sizeof(stored), &stored_ms) &&
		    (stored.outcome < PROOF_FAILED || stored_ms > stage->started_ms)) {
			task->proof = stored;
			task->proof.is_reused = true;
		}
		left += task->proof.outcome == PROOF_NOT_RUN;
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
		.patience_ms = MAX(checks->deadline.ucx_ms / 3, LEAST_PATIENCE_MS),
	};
	char subject[128];
	struct turn_request request = {.subject = subject, .deadline_ms = stage->deadline_ms};
	struct attempt refusal;

	TEXT_FORMAT(subject, "%s.ucx%zu", task->port->label, task->build);
	if (turn_take(&stage->state, &request, &refusal))
		ucx_trial_become(&trial, out);
	file_write_all(out, HELD_BY_EARLIER, strlen(HELD_BY_EARLIER));
}

/* UCX is not made for these, and their jobs use PSM or libfabric. That it fails there is no fault of the node. */
static bool is_foreign_to_ucx(const struct device_facts *device)
{
	return text_list_holds("qib,hfi1,efa,usnic_verbs", ',', device_family(device));
}

static void conclude(struct task *task, const struct child *child)
{
	struct proof proof = ucx_report_read(child);
	struct memo memo = {task->port->label, task->memo_kind, task->key};
	char build[128];

	name_build(task, build, sizeof(build));
	task->proof.outcome = proof.outcome;
	TEXT_FORMAT(task->proof.detail, "%s: %s", build, proof.detail);
	if (proof.outcome == PROOF_FAILED && is_foreign_to_ucx(&task->port->device))
		task->proof.outcome = PROOF_UNSUPPORTED;
	if (child->length == strlen(HELD_BY_EARLIER) &&
	    memcmp(child->output, HELD_BY_EARLIER, child->length) == 0) {
		task->proof.outcome = PROOF_TIMED_OUT;
		TEXT_FORMAT(task->proof.detail, "%s, whose earlier trial is still blocked", build);
	} else if (proof.outcome == PROOF_NOT_RUN) {
		task->proof = middleware_unanswered(task->stage, child, build);
	}
	if (task->proof.outcome <= PROOF_FAILED)
		memo_store(&task->stage->state, &memo, &task->proof, sizeof(task->proof));
}

static void run(struct task *tasks, size_t count, int64_t deadline_ms)
{
	for (size_t next = 0; next < count;) {
		struct task *started[MOST_AT_ONCE];
		struct child children[MOST_AT_ONCE];
		size_t running = 0;

		for (; next < count && running < MOST_AT_ONCE; next++) {
			if (tasks[next].proof.outcome == PROOF_NOT_RUN) {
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
		if (task->proof.outcome == PROOF_NOT_RUN) {
			task->proof.outcome = PROOF_TIMED_OUT;
			name_build(task, task->proof.detail, sizeof(task->proof.detail));
			TEXT_APPEND(task->proof.detail, ", %s", why);
		}
	}
}

static void settle(const struct middleware_stage *stage, struct task *tasks, size_t count)
{
	struct turn_request request = {.subject = "ucx", .deadline_ms = stage->deadline_ms};
	struct attempt refusal;

	if (recall(tasks, count) == 0)
		return;
	/* Jobs that start together wait for one trial and share it. */
	if (turn_take(&stage->state, &request, &refusal) && recall(tasks, count) > 0)
		run(tasks, count, stage->deadline_ms);
	turn_end(&request);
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
			TEXT_FORMAT(task->memo_kind, "ucx%zu-%02x", build, (unsigned)(environment >> 56));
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
		if (proof_weight(tasks[i].proof.outcome) > proof_weight(tasks[i].port->ucx.outcome))
			tasks[i].port->ucx = tasks[i].proof;
	free(tasks);
}
