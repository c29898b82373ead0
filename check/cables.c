#include "check/cables.h"

#include <stdlib.h>
#include <sys/param.h>

#include "probe/cable/this_end.h"
#include "record/cables.h"
#include "record/copy.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { HOOK_WAITS_MS = 250, INHERIT_AGAIN_MS = 60 * 1000 };

static const struct probe_cache inherited = {CABLES_SUBJECT, "inherited", 0};

struct reading {
	const struct quick_check *check;
	const struct quick_request *request;
	bool reads_every_port, reads_file;
	struct answer {
		bool is_inherited;
		struct known_cables known;
	} answer;
};

static bool has_cable(const struct quick_check *check, size_t index)
{
	return check->judgement.ports[index].status != PORT_UNJUDGED && check->judgement.ports[index].rule &&
	       port_has_answered(&check->facts.ports[index]);
}

static bool is_unread(const struct quick_check *check, size_t index, struct known_cables *known)
{
	const struct port_facts *port = &check->facts.ports[index];
	const struct known_cable *entry = known_cables_find(known, &check->facts, port);

	return has_cable(check, index) &&
	       (entry ? entry->read_in != link_period(port) : known->count < MOST_CABLES);
}

static void read_own_ends(struct reading *reading)
{
	const struct quick_check *check = reading->check;
	struct known_cables *known = &reading->answer.known;
	struct sysfs sysfs;
	bool is_open = sysfs_open(&sysfs, reading->request->sysroot);

	for (size_t i = 0; is_open && i < check->facts.port_count; i++) {
		const struct port_facts *port = &check->facts.ports[i];
		struct known_cable *entry =
			(reading->reads_every_port ? has_cable(check, i) : is_unread(check, i, known))
				? known_cables_claim(known, &check->facts, port)
				: NULL;

		if (entry)
			this_end_read(&sysfs, check->judgement.ports[i].rule, port, entry);
	}
	sysfs_close(&sysfs);
}

/* The file is read after the mark, which the copier leaves once it has brought the file back. */
static void inherit(struct reading *reading)
{
	const struct quick_request *request = reading->request;
	bool is_capture = request->sysroot && request->state.access != STATE_WRITE;
	bool is_restored = !reading->check->policy->records.copy_to || copy_is_restored(request->node);
	struct known_cables *earlier = memory_new(1, sizeof(*earlier));

	reading->answer.is_inherited =
		cables_read_file(request->node, is_capture ? request->sysroot : NULL, earlier) || is_restored;
	known_cables_inherit(&reading->answer.known, &reading->check->facts, earlier);
	free(earlier);
}

/* It answers twice, as the records' disk may hang. */
static void read_in_child(void *context, int out)
{
	struct reading *reading = context;

	read_own_ends(reading);
	if (!file_write_all(out, &reading->answer, sizeof(reading->answer)) || !reading->reads_file)
		return;
	inherit(reading);
	file_write_all(out, &reading->answer, sizeof(reading->answer));
}

static bool read_anew(struct reading *reading, int64_t allowed_ms)
{
	const struct state *state = &reading->request->state;
	struct answer *answer = &reading->answer;

	if (allowed_ms <= 0 || !child_ask(read_in_child, reading, allowed_ms, answer, sizeof(*answer)))
		return false;
	cables_store_copy(state, &answer->known);
	if (reading->reads_file)
		probe_cache_store(state, &inherited, &answer->is_inherited, sizeof(bool));
	return true;
}

bool cables_are_inherited(const struct state *state)
{
	bool is_inherited = false;
	int64_t stored_ms;

	return probe_cache_load(state, &inherited, &is_inherited, sizeof(is_inherited), &stored_ms) && is_inherited;
}

static bool is_time_to_inherit(const struct state *state)
{
	bool is_inherited;
	int64_t stored_ms;

	return !probe_cache_load(state, &inherited, &is_inherited, sizeof(is_inherited), &stored_ms) ||
	       (!is_inherited && clock_now_ms() - stored_ms >= INHERIT_AGAIN_MS);
}

void cables_show(struct quick_check *check, struct known_cables *known)
{
	known_cables_apply(known, &check->facts);
	findings_take_cables(&check->judgement.findings, &check->facts);
}

void cables_recall(struct quick_check *check, const struct quick_request *request)
{
	if (!check->group->rules.count || check->facts.survey.outcome != PROBE_PASSED)
		return;

	struct reading *reading = memory_new(1, sizeof(*reading));
	bool is_due = false;

	reading->check = check;
	reading->request = request;
	cables_load_copy(&request->state, &reading->answer.known);
	if (request->state.access == STATE_WRITE) {
		is_due = reading->reads_file = is_time_to_inherit(&request->state);
		for (size_t i = 0; i < check->facts.port_count; i++)
			is_due |= is_unread(check, i, &reading->answer.known);
	}
	if (is_due)
		read_anew(reading,
			  request->end_ms ? MIN(HOOK_WAITS_MS, request->end_ms - clock_now_ms()) : HOOK_WAITS_MS);
	cables_show(check, &reading->answer.known);
	free(reading);
}

void cables_refresh(const struct quick_check *check, const struct quick_request *request, int64_t allowed_ms,
		    struct known_cables *known)
{
	struct reading *reading = memory_new(1, sizeof(*reading));

	reading->check = check;
	reading->request = request;
	reading->reads_every_port = true;
	cables_load_copy(&request->state, &reading->answer.known);
	reading->reads_file = !cables_are_inherited(&request->state) || reading->answer.known.count == 0;
	read_anew(reading, allowed_ms);
	*known = reading->answer.known;
	free(reading);
}
