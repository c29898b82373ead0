/* Asks libfabric what it offers without our settings and with them. Whatever it says is no fault of the node. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check/runner.h"
#include "policy/offers.h"
#include "probe/installer.h"
#include "probe/libfabric.h"
#include "probe/trust.h"
#include "probe/ucx/trial.h"
#include "util/file.h"
#include "util/hash.h"

enum { WITHOUT_OURS, WITH_OURS, LISTING_COUNT };

struct listing_request {
	const struct probe_stage *stage;
	const char *library;
	bool has_ours;
};

static bool is_ours(const struct quick_check *check, const char *name)
{
	for (size_t i = 0; i < check->group->env.count; i++)
		if (text_equal(check->group->env.items[i].name, name))
			return false;
	return text_starts(name, "FI_");
}

static bool is_trusted(const void *variables, struct distrust *why)
{
	return variables_are_trusted(variables, why);
}

static void list_in_child(void *context, int out)
{
	const struct listing_request *request = context;
	const struct quick_check *check = request->stage->check;
	struct admission admission = {check->settings->checks.installer, NULL, is_trusted, &check->variables};
	struct distrust why;
	enum probe_outcome admitted = trust_is_needed() ? installer_admit(&admission, &why) : PROBE_PASSED;

	if (admitted != PROBE_PASSED) {
		struct probe_result refusal = probe_result_of(admitted, "%s", why.error.text);

		file_write_all(out, &refusal, sizeof(refusal));
		return;
	}
	if (!request->stage->request->is_for_user) {
		clearenv();
		if (chdir("/") < 0)
			return;
	}
	for (const struct variable *at = check->variables.items;
	     at < check->variables.items + check->variables.count; at++)
		if (request->has_ours || !is_ours(check, at->name))
			setenv(at->name, at->value, 0);
	/* It would otherwise start every GPU. */
	setenv("FI_HMEM", "system", 0);
	libfabric_list_offers(request->library, out);
}

static struct probe_result result_of(const struct child *child, char **offers)
{
	struct probe_result result;

	if (child->end == CHILD_CRASHED)
		return probe_result_of(PROBE_UNSUPPORTED, "libfabric crashed: %s", strsignal(child->cause));
	if (child->end != CHILD_EXITED || child->length < sizeof(result))
		return probe_result_of(child->end == CHILD_ABANDONED ? PROBE_TIMED_OUT : PROBE_INCONCLUSIVE,
				       "libfabric gave no answer");
	result = installer_take_result(child->output);
	*offers = memory_check(strndup(child->output + sizeof(result), child->length - sizeof(result)));
	return result;
}

static struct probe_result try_settings(const struct probe_stage *stage, const char *library)
{
	struct export_inputs inputs = quick_inputs(stage->check);
	struct probe_result result = {.outcome = PROBE_PASSED};
	struct child children[LISTING_COUNT];
	char *offers[LISTING_COUNT] = {0};

	for (size_t i = 0; i < LISTING_COUNT; i++)
		child_start(&children[i], list_in_child, &(struct listing_request){stage, library, i == WITH_OURS});
	child_await(children, LISTING_COUNT, stage->collection->deadline_ms - PROBE_REPLY_MS);
	for (size_t i = 0; i < LISTING_COUNT; i++) {
		if (result.outcome == PROBE_PASSED)
			result = result_of(&children[i], &offers[i]);
		child_free(&children[i]);
	}
	if (result.outcome == PROBE_PASSED)
		result = offers_compare(&inputs, offers[WITHOUT_OURS], offers[WITH_OURS]);
	free(offers[WITHOUT_OURS]);
	free(offers[WITH_OURS]);
	return result;
}

/* Without a key: that depends on the library's files, which only a child may look at. */
static void plan(struct probe_task task, struct probe_tasks *tasks)
{
	const struct quick_check *check = task.stage->check;
	bool has_ours = false;

	for (size_t i = 0; i < check->variables.count; i++)
		has_ours |= is_ours(check, check->variables.items[i].name);
	TEXT_COPY(task.name, "libfabric");
	TEXT_COPY(task.lock, "libfabric");
	TEXT_COPY(task.cache_kind, "offers");
	if (has_ours && !task.stage->request->sysroot && !task.stage->request->skips_ucx)
		probe_tasks_add(tasks, &task);
}

static uint64_t key_of(const struct probe_stage *stage, const char *library)
{
	const struct variables *variables = &stage->check->variables;
	struct export_inputs inputs = quick_inputs(stage->check);
	/* The loader's cache, which the second covers, changes with the system's libfabric. */
	uint64_t key = library_file_identity(library) ^ ucx_build_identity(NULL);

	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++)
		if (is_ours(stage->check, at->name))
			key = hash_add(hash_add(key, at->name, strlen(at->name)), at->value, strlen(at->value));
	for (const struct port_facts *port = NULL; (port = export_next_port(&inputs, port));)
		key = middleware_key(stage, port, hash_add(key, &port->link.ipoib, sizeof(port->link.ipoib)));
	return key;
}

static void run(struct probe_task *task, int out)
{
	const struct probe_stage *stage = task->stage;
	const struct variables *variables = &stage->check->variables;
	struct probe_result result;
	char library[PATH_MAX];

	libfabric_find(stage->request->is_for_user ? getenv("LD_LIBRARY_PATH")
						   : variables_get(variables, "LD_LIBRARY_PATH"),
		       library, sizeof(library));
	task->key = key_of(stage, library);
	if (!probe_task_reuse(task, &result, sizeof(result))) {
		result = try_settings(stage, library);
		probe_task_store(task, &result, sizeof(result));
	}
	file_write_all(out, &result, sizeof(result));
}

static bool read_answer(struct probe_task *task, struct child *child)
{
	if (child->length != sizeof(task->result))
		return false;
	memcpy(&task->result, child->output, sizeof(task->result));
	return true;
}

const struct probe_operations libfabric_operations = {plan, run, read_answer};
