#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check/stage.h"
#include "probe/dapl.h"
#include "probe/trust.h"
#include "probe/ucx/trial.h"
#include "record/probe_cache.h"
#include "record/probe_lock.h"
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
	bool passed[MOST_CANDIDATES];
	bool has_doubt; /* an entry could not be tried, and may pass next time */
};

static bool has_name(const struct candidates *candidates, const char *name)
{
	for (size_t i = 0; i < candidates->count; i++)
		if (text_equal(candidates->entries[i]->name, name))
			return true;
	return false;
}

static void consider(const struct middleware_stage *stage, const struct dat_entry *entry,
		     struct candidates *candidates)
{
	for (size_t i = 0; i < stage->facts->port_count && candidates->count < MOST_CANDIDATES; i++) {
		const struct port_facts *port = &stage->facts->ports[i];

		if (export_has_port(&stage->inputs, i) && dat_entry_fits(entry, port) &&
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
static void choose(const struct middleware_stage *stage, const struct dat_conf *conf, struct candidates *candidates)
{
	for (size_t i = 0; i < conf->count && stage->inputs.agreement->group_count > 1; i++)
		if (strstr(conf->entries[i].library, "libdaploscm"))
			consider(stage, &conf->entries[i], candidates);
	for (size_t i = 0; i < conf->count; i++)
		consider(stage, &conf->entries[i], candidates);
}

static bool is_trusted(const struct middleware_stage *stage, const struct candidates *candidates,
		       struct distrust *why)
{
	bool trusted =
		trust_path_if_present(stage->facts->dapl.path, why) && variables_are_trusted(stage->variables, why);

	/* A bare name is the loader's to find, among the system's libraries. */
	for (size_t i = 0; trusted && i < candidates->count; i++)
		trusted = !strchr(candidates->entries[i]->library, '/') ||
			  trust_path_if_present(candidates->entries[i]->library, why);
	return trusted;
}

static void open_all(const struct middleware_stage *stage, const struct candidates *candidates,
		     struct opened *opened)
{
	struct libdat libdat;

	if (!stage->is_for_user)
		clearenv();
	for (size_t i = 0; i < stage->variables->count; i++)
		setenv(stage->variables->items[i].name, stage->variables->items[i].value, 0);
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

static void prove(const struct middleware_stage *stage, const struct candidates *candidates, struct opened *opened)
{
	/* The loader's cache, which this covers, changes with libdat and its providers too. */
	struct probe_cache cache = {"dapl", "opened", candidates->key ^ ucx_build_identity(NULL)};
	struct probe_lock request = {.subject = "dapl", .deadline_ms = stage->deadline_ms};
	struct probe_result refusal;
	int64_t stored_ms;

	if (!probe_lock_take(&stage->state, &request, &refusal)) {
		opened->result.outcome = PROBE_TIMED_OUT;
		TEXT_FORMAT(opened->result.detail, "libdat %s", refusal.detail);
		return;
	}
	if (stage->may_reuse && probe_cache_load(&stage->state, &cache, opened, sizeof(*opened), &stored_ms) &&
	    ((opened->result.outcome == PROBE_PASSED && !opened->has_doubt) || stored_ms > stage->started_ms)) {
		opened->result.is_reused = true;
		return;
	}
	open_all(stage, candidates, opened);
	probe_cache_store(&stage->state, &cache, opened, sizeof(*opened));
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

static void try_in_child(void *context, int out)
{
	const struct middleware_stage *stage = context;
	struct dapl_facts *dapl = &stage->facts->dapl;
	struct candidates candidates = {.key = HASH_START};
	struct opened opened = {0};
	struct dat_conf conf;
	struct distrust why;
	struct sysfs sysfs;

	if (!sysfs_open(&sysfs, stage->sysroot))
		return;
	dapl_read_registry(&sysfs, stage->is_for_user ? getenv("DAT_OVERRIDE") : NULL, &conf, dapl);
	choose(stage, &conf, &candidates);
	if (sysfs.trouble) {
		opened.result.outcome = PROBE_INCONCLUSIVE;
		TEXT_FORMAT(opened.result.detail, "%s: %s", dapl->path,
			    sysfs.trouble == EFBIG ? "larger than the limit of 1 MiB" : strerror(sysfs.trouble));
	} else if (sysfs.is_live && trust_is_needed() && !is_trusted(stage, &candidates, &why)) {
		opened.result.outcome = PROBE_REFUSED;
		TEXT_COPY(opened.result.detail, why.error.text);
	} else if (candidates.count == 0) {
		opened.result.outcome = PROBE_FAILED;
		TEXT_FORMAT(opened.result.detail, "%s %s", dapl->path,
			    dapl->is_present ? "has no entry for a job port" : "is missing");
	} else if (sysfs.is_live) {
		prove(stage, &candidates, &opened);
	}
	dapl->result = opened.result;
	for (size_t i = 0; i < candidates.count; i++)
		if (opened.passed[i] || opened.result.outcome == PROBE_NOT_RUN)
			keep(candidates.entries[i], dapl);
	file_write_all(out, dapl, sizeof(*dapl));
}

void middleware_try_dapl(const struct middleware_stage *stage)
{
	struct dapl_facts *dapl = &stage->facts->dapl;
	struct child child;

	child_start(&child, try_in_child, (void *)stage);
	child_await(&child, 1, stage->deadline_ms);
	if (child.length == sizeof(*dapl))
		memcpy(dapl, child.output, sizeof(*dapl));
	else
		dapl->result = middleware_unanswered(stage, &child, "libdat");
	child_free(&child);
}
