/* Chooses the entries of dat.conf that fit the job ports, and opens them. On a capture it opens none. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check/runner.h"
#include "probe/dapl.h"
#include "probe/installer.h"
#include "probe/trust.h"
#include "probe/ucx/trial.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"

enum { MOST_CANDIDATES = 64 };

struct candidates {
	const struct dat_entry *entries[MOST_CANDIDATES];
	size_t count;
	uint64_t key;
};

struct opened {
	struct probe_result result; /* of the first that passed, or else the most telling failure */
	/* Not bool, as an installer's library may send any bytes. */
	uint8_t passed[MOST_CANDIDATES];
	uint8_t has_doubt; /* an entry could not be tried, and may pass next time */
};

static bool has_name(const struct candidates *candidates, const char *name)
{
	for (size_t i = 0; i < candidates->count; i++)
		if (text_equal(candidates->entries[i]->name, name))
			return true;
	return false;
}

static void consider(const struct probe_stage *stage, const struct dat_entry *entry, struct candidates *candidates)
{
	struct export_inputs inputs = quick_inputs(stage->check);

	for (size_t i = 0; i < stage->check->facts.port_count && candidates->count < MOST_CANDIDATES; i++) {
		const struct port_facts *port = &stage->check->facts.ports[i];

		if (export_lists_port(&inputs, i) && dat_entry_fits(entry, port) &&
		    !has_name(candidates, entry->name)) {
			candidates->entries[candidates->count++] = entry;
			candidates->key = middleware_key(
				stage, port, hash_add(candidates->key, entry->line, strlen(entry->line)));
		}
	}
}

/*
 * In the file's order, as Intel MPI would try them. But only providers of one kind can talk, and unlike nodes may
 * have unlike first entries. So a job across groups prefers scm, which every adapter has and which needs no IPoIB.
 */
static void choose(const struct probe_stage *stage, const struct dat_conf *conf, struct candidates *candidates)
{
	for (size_t i = 0; i < conf->count && stage->check->agreement.group_count > 1; i++)
		if (strstr(conf->entries[i].library, "libdaploscm"))
			consider(stage, &conf->entries[i], candidates);
	for (size_t i = 0; i < conf->count; i++)
		consider(stage, &conf->entries[i], candidates);
}

struct opening {
	const struct probe_stage *stage;
	const struct candidates *candidates;
};

static bool libraries_are_trusted(const void *context, struct distrust *why)
{
	const struct opening *opening = context;
	const struct candidates *candidates = opening->candidates;
	bool trusted = variables_are_trusted(&opening->stage->check->variables, why);

	/* A bare name is the loader's to find, among the system's libraries. */
	for (size_t i = 0; trusted && i < candidates->count; i++)
		trusted = !strchr(candidates->entries[i]->library, '/') ||
			  trust_path_if_present(candidates->entries[i]->library, why);
	return trusted;
}

static void open_all(const struct probe_stage *stage, const struct candidates *candidates, struct opened *opened)
{
	struct libdat libdat;

	if (!stage->request->is_for_user)
		clearenv();
	for (size_t i = 0; i < stage->check->variables.count; i++)
		setenv(stage->check->variables.items[i].name, stage->check->variables.items[i].value, 0);
	*opened = (struct opened){.result = dapl_load(&libdat, candidates->entries, candidates->count)};
	if (opened->result.outcome != PROBE_PASSED)
		return;
	for (size_t i = 0; i < candidates->count; i++) {
		struct probe_result result = dapl_open(&libdat, candidates->entries[i]);

		opened->passed[i] = result.outcome == PROBE_PASSED;
		opened->has_doubt |= result.outcome == PROBE_INCONCLUSIVE;
		if (i == 0 || opened->passed[i] ||
		    (result.outcome == PROBE_INCONCLUSIVE && opened->result.outcome == PROBE_FAILED))
			opened->result = result;
	}
}

static void open_in_child(void *context, int out)
{
	const struct opening *opening = context;
	struct admission admission = {opening->stage->check->settings->checks.installer, NULL,
				      libraries_are_trusted, opening};
	struct distrust why;
	enum probe_outcome admitted = installer_admit(&admission, &why);
	struct opened opened = {.has_doubt = true};

	if (admitted == PROBE_PASSED)
		open_all(opening->stage, opening->candidates, &opened);
	else
		opened.result = probe_result_of(admitted, "%s", why.error.text);
	file_write_all(out, &opened, sizeof(opened));
}

/* This process stays root, to store the result. */
static void open_as_installer(const struct opening *opening, struct opened *opened)
{
	int64_t deadline_ms = opening->stage->collection->deadline_ms - PROBE_REPLY_MS;

	if (child_ask(open_in_child, opening, deadline_ms - clock_now_ms(), opened, sizeof(*opened)))
		opened->result = installer_take_result(&opened->result);
	else
		*opened = (struct opened){
			probe_result_of(clock_now_ms() < deadline_ms ? PROBE_INCONCLUSIVE : PROBE_TIMED_OUT,
					"libdat gave no answer"),
			.has_doubt = true};
}

static void open_or_reuse(struct probe_task *task, const struct candidates *candidates, struct opened *opened)
{
	struct opening opening = {task->stage, candidates};
	struct distrust why;

	/* The loader's cache, which this covers, changes with libdat and its providers too. */
	task->key = candidates->key ^ ucx_build_identity(NULL);
	if (probe_task_reuse(task, &opened->result, sizeof(*opened)))
		return;
	if (trust_is_needed() && !libraries_are_trusted(&opening, &why))
		open_as_installer(&opening, opened);
	else
		open_all(task->stage, candidates, opened);
	if (!opened->has_doubt)
		probe_task_store(task, &opened->result, sizeof(*opened));
}

static void keep(const struct dat_entry *entry, struct dapl_facts *dapl)
{
	if (strlen(dapl->registry) + strlen(entry->line) + 2 > sizeof(dapl->registry) ||
	    strlen(dapl->names) + strlen(entry->name) + 2 > sizeof(dapl->names))
		return;
	if (!dapl->provider[0])
		TEXT_COPY(dapl->provider, entry->name);
	TEXT_JOIN(dapl->names, ",", entry->name);
	TEXT_APPEND(dapl->registry, "%s\n", entry->line);
	text_clean(dapl->provider);
	text_clean(dapl->names);
}

/* The task has no key yet: that depends on dat.conf, which only a child may read. */
static void plan(struct probe_task task, struct probe_tasks *tasks)
{
	TEXT_COPY(task.name, "libdat");
	TEXT_COPY(task.lock, "dapl");
	TEXT_COPY(task.cache_kind, "opened");
	if (task.stage->check->group->consumers & BIT(CONSUMER_DAPL))
		probe_tasks_add(tasks, &task);
}

static void run(struct probe_task *task, int out)
{
	const struct probe_stage *stage = task->stage;
	struct dapl_facts *dapl = &stage->check->facts.dapl;
	struct candidates candidates = {.key = HASH_START};
	struct opened opened = {0};
	struct dat_conf conf;
	struct distrust why;
	struct sysfs sysfs;

	if (!sysfs_open(&sysfs, stage->request->sysroot))
		return;
	dapl_read_registry(&sysfs, stage->request->is_for_user ? getenv("DAT_OVERRIDE") : NULL, &conf, dapl);
	choose(stage, &conf, &candidates);
	if (sysfs.trouble)
		opened.result = probe_result_of(PROBE_INCONCLUSIVE, "%s: %s", dapl->path,
						sysfs.trouble == EFBIG ? "larger than the limit of 1 MiB"
								       : strerror(sysfs.trouble));
	else if (sysfs.is_live && trust_is_needed() && !trust_path_if_present(dapl->path, &why))
		opened.result = probe_result_of(PROBE_REFUSED, "%s", why.error.text);
	else if (candidates.count == 0)
		opened.result = probe_result_of(PROBE_FAILED, "%s %s", dapl->path,
						dapl->is_present ? "has no entry for a job port" : "is missing");
	else if (sysfs.is_live)
		open_or_reuse(task, &candidates, &opened);
	for (size_t i = 0; i < candidates.count; i++)
		if (opened.passed[i] || opened.result.outcome == PROBE_NOT_RUN)
			keep(candidates.entries[i], dapl);
	file_write_all(out, dapl, sizeof(*dapl));
	file_write_all(out, &opened.result, sizeof(opened.result));
}

static bool read_answer(struct probe_task *task, struct child *child)
{
	struct dapl_facts *dapl = &task->stage->check->facts.dapl;

	if (child->length != sizeof(*dapl) + sizeof(task->result))
		return false;
	memcpy(dapl, child->output, sizeof(*dapl));
	memcpy(&task->result, child->output + sizeof(*dapl), sizeof(task->result));
	return true;
}

const struct probe_operations dapl_operations = {plan, run, read_answer};
