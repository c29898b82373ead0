/* A trial of each build of UCX on each port that the job would give it. */
#include <string.h>
#include <sys/param.h>

#include "check/runner.h"
#include "policy/adapter.h"
#include "policy/checks.h"
#include "probe/ucx/modules.h"
#include "probe/ucx/report.h"
#include "probe/ucx/trial.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/limit.h"

enum { LEAST_TIMEOUT_MS = 1000 };

static void identify_in_child(void *context, int out)
{
	const struct texts *folders = context;
	uint64_t identities[MOST_UCX_BUILDS] = {0};

	for (size_t i = 0; i < folders->count; i++)
		identities[i] = ucx_build_identity(folders->items[i]);
	file_write_all(out, identities, sizeof(identities));
}

bool ucx_identify(const struct texts *folders, int64_t deadline_ms, uint64_t identities[MOST_UCX_BUILDS])
{
	if (folders->count)
		return child_ask(identify_in_child, folders, deadline_ms - clock_now_ms(), identities,
				 MOST_UCX_BUILDS * sizeof(*identities));
	identities[0] = ucx_build_identity(NULL);
	return true;
}

/* In any order, as the policy's hash. */
static uint64_t hash_variables(const struct variables *variables)
{
	uint64_t hash = HASH_START;

	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++)
		hash += hash_term(hash_add(HASH_START, at->name, strlen(at->name)),
				  hash_add(HASH_START, at->value, strlen(at->value)));
	return hash;
}

static void plan(struct probe_task task, struct probe_tasks *tasks)
{
	const struct quick_request *request = task.stage->request;
	struct quick_check *check = task.stage->check;
	struct export_inputs inputs = quick_inputs(check);
	const struct texts *folders = &check->group->ucx.libraries;
	bool is_named = folders->count && !request->is_for_user;
	uint64_t identities[MOST_UCX_BUILDS] = {0}, environment = hash_variables(&check->variables);

	if (!(check->group->consumers & BIT(CONSUMER_UCX)) || request->sysroot || request->skips_ucx ||
	    export_ucx_is_kept_off_rdma(&inputs) ||
	    (request->is_for_user && limit_lockable_bytes() < memlock_least_bytes(&check->settings->checks)))
		return;

	bool is_identified = ucx_identify(is_named ? folders : &(struct texts){0},
					  task.stage->collection->deadline_ms, identities);

	for (size_t build = 0; build < (is_named ? folders->count : 1); build++) {
		task.folder = is_named ? folders->items[build] : NULL;
		if (is_named)
			TEXT_FORMAT(task.name, "the UCX in %s", task.folder);
		else
			TEXT_COPY(task.name, request->is_for_user ? "your UCX" : "UCX");
		if (!is_identified)
			task.result = probe_result_of(PROBE_TIMED_OUT,
						      "%s, whose files could not be looked at in time", task.name);
		/* Jobs across other groups get other settings, and should not evict each other's passes. */
		TEXT_FORMAT(task.cache_kind, "ucx%zu-%04x", build, (unsigned)(environment >> 48));
		for (size_t i = 0; i < check->facts.port_count; i++) {
			if (!export_ucx_may_use(&inputs, i) || check->facts.ports[i].ucx.outcome == PROBE_FAILED)
				continue;
			task.port = &check->facts.ports[i];
			task.key = middleware_key(task.stage, task.port, identities[build] ^ environment);
			TEXT_FORMAT(task.lock, "%s.ucx%zu", task.port->label, build);
			probe_tasks_add(tasks, &task);
		}
	}
}

static void run(struct probe_task *task, int out)
{
	const struct quick_check *check = task->stage->check;
	struct ucx_trial trial = {
		.folder = task->folder,
		.port = task->port->label,
		.variables = &check->variables,
		.installer = check->settings->checks.installer,
		.keeps_environment = task->stage->request->is_for_user,
		.max_message_bytes = check->settings->checks.max_message_bytes,
		.timeout_ms = MAX(check->settings->checks.deadline.ucx_ms / 3, LEAST_TIMEOUT_MS),
	};

	ucx_trial_become(&trial, out);
}

static bool read_answer(struct probe_task *task, struct child *child)
{
	struct probe_result result = ucx_report_read(child);

	if (result.outcome == PROBE_FAILED && adapter_of(&task->port->device)->is_foreign_to_ucx)
		result.outcome = PROBE_UNSUPPORTED;
	task->result = probe_result_of(result.outcome, "%s: %s", task->name, result.detail);
	if (result.outcome == PROBE_FAILED && !task->folder && ucx_lacks_verbs_module())
		task->result.weight = WEIGHT_NOT_EQUIPPED;
	return result.outcome != PROBE_NOT_RUN;
}

const struct probe_operations ucx_operations = {plan, run, read_answer};
