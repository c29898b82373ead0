/* The switch's end of each cable: from the site's map where that has the port, and otherwise by asking. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "check/cables.h"
#include "probe/cable/lldp.h"
#include "probe/cable/mad.h"
#include "probe/cable/map.h"
#include "probe/ethtool.h"
#include "record/cables.h"
#include "record/copy.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/log.h"

enum { STEP_MS = 2000, WHOLE_MS = 8000, BUSY_EVERY_MS = 60 * 60 * 1000 };

enum { LABEL_BYTES = sizeof(((struct port_facts *)0)->label) };

static const char *const lldpcli_paths[] = {"/usr/sbin/lldpcli", "/usr/local/sbin/lldpcli", NULL};
static const struct probe_cache silence = {"neighbours", "silent", 0};
static const struct probe_cache last_learnt = {CABLES_SUBJECT, "learnt", 0};

struct learning {
	struct quick_check *check;
	const struct quick_request *request;
	int64_t end_ms;
	struct error trouble; /* the first */
	struct known_cables known;
	struct cable_map map;
};

#define note_trouble(learning, ...)                                                                                \
	((void)((learning)->trouble.text[0] || error_set(&(learning)->trouble, __VA_ARGS__)))

static int64_t step_ms(const struct learning *learning)
{
	return MIN(STEP_MS, learning->end_ms - clock_now_ms());
}

/* NULL unless the link is up, and this end was read since it came up. */
static struct known_cable *entry_if_up(struct learning *learning, const struct port_facts *port)
{
	struct known_cable *entry = known_cables_find(&learning->known, &learning->check->facts, port);

	return entry && entry->is_up && port_has_answered(port) && entry->read_in == link_period(port) ? entry
												       : NULL;
}

static struct known_cable *entry_to_ask_for(struct learning *learning, const struct port_facts *port)
{
	struct known_cable *entry = entry_if_up(learning, port);

	return entry && entry->source != CABLE_BY_MAP && entry->asked_in != entry->read_in ? entry : NULL;
}

/* A map that can't be read leaves what it last said. */
static void follow_map(struct learning *learning)
{
	const char *path = learning->check->policy->cables;

	if (path && !cable_map_load(path, learning->request->node, step_ms(learning), &learning->map)) {
		note_trouble(learning, "%s", learning->map.error.text);
		return;
	}
	for (struct known_cable *at = learning->known.items; at < learning->known.items + learning->known.count;
	     at++) {
		const struct cable *told = cable_map_find(&learning->map, at);

		if (told) {
			known_cable_take_switch(at, CABLE_BY_MAP, told, time(NULL));
		} else if (at->source == CABLE_BY_MAP) {
			known_cable_take_switch(at, CABLE_UNLEARNT, &(struct cable){0}, 0);
			if (!at->has_own_serial)
				at->cable.serial[0] = '\0';
		}
		if (told && told->serial[0] && !at->has_own_serial)
			TEXT_COPY(at->cable.serial, told->serial);
	}
}

static void read_serial_in_child(void *context, int out)
{
	const struct known_cable *entry = context;
	const char *interfaces = entry->lower_interfaces;
	char first[sizeof(entry->cable.interface)], serial[sizeof(entry->cable.serial)] = "";

	if (text_next_item(&interfaces, ',', first, sizeof(first)))
		ethtool_module_serial(first, serial, sizeof(serial));
	file_write_all(out, serial, sizeof(serial));
}

/* Only Ethernet's drivers offer a module's memory. */
static void read_serials(struct learning *learning)
{
	const struct node_facts *facts = &learning->check->facts;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		struct known_cable *entry = entry_if_up(learning, port);

		if (!entry || entry->serial_read_in == entry->read_in || !entry->lower_interfaces[0] ||
		    step_ms(learning) <= 0)
			continue;
		/* One that hangs holds the network's lock, and must not be joined by another at each health check.
		 */
		entry->serial_read_in = entry->read_in;
		if (child_ask(read_serial_in_child, entry, step_ms(learning), entry->cable.serial,
			      sizeof(entry->cable.serial)))
			entry->has_own_serial = entry->cable.serial[0];
	}
}

/* A switch speaks every half minute or so. A port that has not heard it yet is tried at the next health check. */
static void ask_lldpd(struct learning *learning)
{
	const struct node_facts *facts = &learning->check->facts;
	json_object *neighbours = NULL;
	struct error error = {""};
	struct cable told;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		struct known_cable *entry = entry_to_ask_for(learning, port);

		if (!entry || !entry->lower_interfaces[0] || step_ms(learning) <= 0)
			continue;
		if (!neighbours &&
		    !(neighbours = lldp_ask(lldpcli_paths, clock_now_ms() + step_ms(learning), &error)))
			break;
		if (lldp_find_switch(neighbours, entry->lower_interfaces, &told))
			known_cable_take_switch(entry, CABLE_BY_LLDP, &told, time(NULL));
	}
	note_trouble(learning, "%s", error.text);
	json_object_put(neighbours);
}

static bool load_silence(const struct state *state, char port[LABEL_BYTES])
{
	int64_t stored_ms;

	return probe_cache_load(state, &silence, port, LABEL_BYTES, &stored_ms);
}

bool cables_met_silence(const struct state *state)
{
	return load_silence(state, (char[LABEL_BYTES]){0});
}

static void send_mads(struct learning *learning)
{
	const struct node_facts *facts = &learning->check->facts;
	const struct state *state = &learning->request->state;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		struct known_cable *entry = mad_suits(port) ? entry_to_ask_for(learning, port) : NULL;

		/* An answer that we had no time to wait for must not pass for a silence. */
		if (!entry || cables_met_silence(state) || step_ms(learning) < MAD_MOST_MS)
			continue;

		struct mad_answer answer = mad_ask_neighbour(port);

		if (answer.told.switch_id[0])
			known_cable_take_switch(entry, CABLE_BY_MAD, &answer.told, time(NULL));
		if (answer.outcome == MAD_SILENCE)
			probe_cache_store(state, &silence, port->label, sizeof(port->label));
		if (answer.outcome == MAD_NOT_SENT)
			note_trouble(learning, "%s can't ask its switch: %s", port->label, answer.why_not);
	}
}

static void ask_switches(struct learning *learning)
{
	const struct state *state = &learning->request->state;
	char port[LABEL_BYTES], path[PATH_MAX];

	if (state->access == STATE_WRITE)
		send_mads(learning);
	state_path(state, silence.subject, silence.kind, path);
	if (load_silence(state, port))
		note_trouble(
			learning,
			"the switch of %s left a MAD unanswered, as under an M_Key, so this node sends no more; "
			"to try again, remove %s",
			port, path);
}

static void write_in_child(void *context, int out)
{
	const struct learning *learning = context;
	struct error error = {""};

	cables_write_file(learning->request->node, &learning->known, &error);
	file_write_all(out, &error, sizeof(error));
}

/* A trouble is logged once, and not at every health check. */
static void keep(struct learning *learning)
{
	const struct state *state = &learning->request->state;
	struct error error = {"the cables' ends were not written in time"};
	uint64_t logged = 0;
	int64_t stored_ms;

	known_cables_drop_absent(&learning->known, &learning->check->facts, &learning->check->judgement.findings);
	cables_store_copy(state, &learning->known);
	if (cables_are_inherited(state) && step_ms(learning) > 0) {
		child_ask(write_in_child, learning, step_ms(learning), &error, sizeof(error));
		/* The record that follows meets the same disk, and says so. */
		if (error.text[0])
			log_verbose("%s", error.text);
	}

	uint64_t trouble = hash_add(HASH_START, learning->trouble.text, strlen(learning->trouble.text));

	probe_cache_load(state, &last_learnt, &logged, sizeof(logged), &stored_ms);
	if (learning->trouble.text[0] && trouble != logged)
		log_error("cables: %s", learning->trouble.text);
	probe_cache_store(state, &last_learnt, &trouble, sizeof(trouble));
}

static void learn(struct learning *learning)
{
	const struct quick_request *request = learning->request;
	const struct quick_check *check = learning->check;
	bool may_ask = !request->sysroot && geteuid() == 0;

	if (request->state.access == STATE_WRITE && !cables_are_inherited(&request->state))
		copy_await_restore(&request->state, check->policy->records.copy_to, learning->end_ms);
	cables_refresh(check, request, step_ms(learning), &learning->known);
	if (may_ask)
		read_serials(learning);
	follow_map(learning);
	if (may_ask)
		ask_lldpd(learning);
	if (may_ask && check->settings->checks.neighbours)
		ask_switches(learning);
	text_clean(learning->trouble.text);
	if (request->state.access == STATE_WRITE)
		keep(learning);
}

struct error cables_learn(struct quick_check *check, const struct quick_request *request)
{
	int64_t end_ms =
		request->end_ms ? MIN(request->end_ms, clock_now_ms() + WHOLE_MS) : clock_now_ms() + WHOLE_MS;

	if (!check->group || !check->group->rules.count || check->facts.survey.outcome != PROBE_PASSED ||
	    end_ms <= clock_now_ms())
		return (struct error){""};

	struct learning *learning = memory_new(1, sizeof(*learning));

	learning->check = check;
	learning->request = request;
	learning->end_ms = end_ms;
	learn(learning);
	cables_show(check, &learning->known);

	struct error trouble = learning->trouble;

	free(learning);
	return trouble;
}

void cables_learn_while_busy(struct quick_check *check, const struct quick_request *request)
{
	struct quick_request glance = *request;
	uint64_t logged = 0;
	int64_t stored_ms;

	if (!check->group || request->state.access != STATE_WRITE ||
	    (probe_cache_load(&request->state, &last_learnt, &logged, sizeof(logged), &stored_ms) &&
	     clock_now_ms() - stored_ms < BUSY_EVERY_MS))
		return;
	probe_cache_store(&request->state, &last_learnt, &logged, sizeof(logged));
	/* What the job does to the counters is the epilog's to judge, so this look stores no sample. */
	glance.state.access = STATE_READ;
	glance.opens_no_device = true;
	glance.site_hooks = 0;
	check->consults_last_good = false;
	quick_look(check, &glance);
	cables_learn(check, request);
}
