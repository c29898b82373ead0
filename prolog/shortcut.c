#include "prolog/shortcut.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "policy/shortcut.h"
#include "probe/trace.h"
#include "record/known_faults.h"
#include "record/probe_cache.h"
#include "record/shortcuts.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/shortcut/fingerprint.h"

static struct shortcut_item as_it_is(enum shortcut_kind kind, const char *path)
{
	struct shortcut_item read = {kind, .most_bytes = 64, .path = path};

	read.fingerprint = fingerprint_take(&read);
	return read;
}

void shortcut_begin(struct shortcut_offer *offer, enum hook hook, const struct job *job, const char *policy_path,
		    const char *sysroot)
{
	const char *asked = getenv(SHORTCUT_VARIABLE);
	struct stat running;

	*offer = (struct shortcut_offer){.hook = hook, .job = job, .sysroot = sysroot, .began_ms = clock_now_ms()};
	if (!asked || !shortcut_suits_job(job) || !realpath("/proc/self/exe", offer->own_program) ||
	    stat("/proc/self/exe", &running) < 0)
		return;
	/* A wrapper in `program=` gives us another name, and so is never passed over. */
	offer->key = shortcut_key(strtoull(asked, NULL, 16), program_invocation_name);
	offer->started_as = as_it_is(SHORTCUT_TRUSTED_FILE, program_invocation_name);
	offer->program = (struct shortcut_item){
		SHORTCUT_TRUSTED_FILE, .fingerprint = fingerprint_of_version(&running), .path = offer->own_program};
	offer->policy = as_it_is(SHORTCUT_TRUSTED_FILE, policy_path);
	offer->is_open = offer->started_as.fingerprint && offer->policy.fingerprint;
	if (offer->is_open)
		trace_begin();
}

void shortcut_watch(struct shortcut_offer *offer, const struct actor *actor)
{
	/* A plugin that gives up on a shortcut has spent a part of the margin. */
	offer->is_open &= actor->state->access == STATE_WRITE && actor->has_whole_margin;
	if (offer->is_open)
		offer->withdrawal = shortcuts_last_withdrawal(actor->state, offer->stamp_path);
}

static int64_t oldest_loopback_ms(const struct node_facts *facts, const struct state *state, int64_t began_ms)
{
	int64_t oldest_ms = began_ms;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		int64_t passed_ms =
			port->loopback.is_reused
				? probe_cache_stored_ms(state, port->label, probe_kinds[KIND_LOOPBACK].name)
				: began_ms;

		oldest_ms = MIN(oldest_ms, passed_ms);
	}
	return oldest_ms;
}

void shortcut_weigh(struct shortcut_offer *offer, const struct quick_check *check, const struct state *state,
		    struct record_request *to_record)
{
	if (check->judgement.findings.count)
		shortcuts_withdraw(state);
	if (!offer->is_open)
		return;
	offer->until_ms = shortcut_until_ms(
		&(struct shortcut_case){offer->job, offer->hook, check->group, check->settings, &check->facts,
					check->judgement.findings.count, known_faults_exist(state), offer->began_ms,
					oldest_loopback_ms(&check->facts, state, offer->began_ms)});
	offer->is_open = offer->until_ms > 0 && !check->is_on_last_good_policy;
	to_record->pattern = offer->is_open ? &offer->record : NULL;
}

/* The withdrawal is read last, as the others may take a while. */
static bool write_reads(const struct shortcut_offer *offer, FILE *stream)
{
	if (!trace_write(stream, offer->sysroot))
		return false;
	shortcut_write_item(stream, as_it_is(SHORTCUT_CONTENT, "/proc/sys/kernel/random/boot_id"));
	shortcut_write_item(stream, offer->program);
	if (offer->started_as.fingerprint != offer->program.fingerprint ||
	    !text_equal(offer->started_as.path, offer->program.path))
		shortcut_write_item(stream, offer->started_as);
	shortcut_write_item(stream, offer->policy);
	shortcut_write_item(stream, offer->withdrawal);
	return true;
}

void shortcut_leave(const struct shortcut_offer *offer, const struct result *result,
		    const struct baseline *baseline)
{
	char *content = NULL, path[PATH_MAX];
	struct error ignored;
	size_t size = 0;

	if (!offer->record.whole)
		return;

	FILE *stream = memory_check(open_memstream(&content, &size));

	shortcut_write_head(stream, offer->key, offer->until_ms);

	bool is_whole = write_reads(offer, stream) && (!result || result_write_pattern(result, stream));

	if (baseline)
		baseline_write_pattern(baseline, result ? SHORTCUT_BASELINE : SHORTCUT_SAME_BASELINE, stream);
	journal_write_pattern(&offer->record, offer->job->node, stream);
	shortcut_path(STATE_DIRECTORY, offer->job->node, hook_names[offer->hook], path);
	if (fclose(stream) == 0 && is_whole && size <= SHORTCUT_MOST_BYTES)
		file_replace(path, content, size, 0600, &ignored);
	free(content);
}

void shortcut_free(struct shortcut_offer *offer)
{
	free(offer->record.whole);
	free(offer->record.public);
	trace_end();
}
