/* Looks at the node as often as it takes to be sure that a port is down. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "check/cables.h"
#include "check/stages.h"
#include "policy/seen_ports.h"
#include "record/probe_cache.h"
#include "record/samples.h"
#include "util/clock.h"
#include "util/hash.h"

enum { SECOND_LOOK_AFTER_MS = 250, SECOND_LOOK_MOST_RESERVE_MS = 500, SECOND_LOOK_SHARE = 8 };
enum { LINK_WAIT_MOST_MS = 5000 };

static bool has_fault(const struct quick_check *check, enum code code)
{
	const struct findings *findings = &check->judgement.findings;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == code && findings->items[i].severity >= SEVERITY_DRAIN)
			return true;
	return false;
}

static bool lacks_a_link(const struct quick_check *check)
{
	return has_fault(check, CODE_PORT_DOWN) || has_fault(check, CODE_PORT_INIT);
}

static bool is_down_or_unopened(const struct port_facts *port)
{
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (probe_kinds[kind].scope == SCOPE_DEVICE && probe_failed_to_open(&port->probes[kind]))
			return true;
	return port_is_dead(port);
}

/* One device that hangs must leave time for a second look at the others. */
static int64_t reserve_ms(const struct collection *collection)
{
	int64_t allowed_ms = collection->group->settings.checks.deadline.quick_ms - collection->cut_ms;

	return MIN(allowed_ms / SECOND_LOOK_SHARE, SECOND_LOOK_MOST_RESERVE_MS);
}

/* What has changed since the current policy's look must not pass for a difference between the policies. */
static void copy_dead_ports(const struct node_facts *current, struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++) {
		const struct port_facts *port = facts_port(current, facts->ports[i].label);

		if (port && port_is_dead(port))
			facts->ports[i] = *port;
	}
}

static struct collection look_once(const struct quick_run *run, int64_t now_ms)
{
	struct quick_check *check = run->check;
	struct collection collection = run_collection(run, now_ms, check->settings->checks.deadline.quick_ms);
	struct collection first = collection;

	/* So it shares every result since the check began. */
	collection.started_ms = first.started_ms = run->started_ms;
	first.deadline_ms -= reserve_ms(&collection);
	first.cut_ms += reserve_ms(&collection);
	free(check->facts.ports);
	free(check->facts.seen_ports);
	collect_facts(&first, &check->facts);
	if (run->current)
		copy_dead_ports(&run->current->facts, &check->facts);
	if (check->group->rules.count)
		samples_recall_ports(&collection.state, &check->facts);
	seen_ports_find(&check->facts);
	run_judge(run);
	return collection;
}

/* A link that comes up gets its addresses a moment later. Half of the time that is left stays for the probes. */
static void await_link(const struct quick_run *run, struct collection *collection)
{
	const struct quick_check *check = run->check;
	int64_t now_ms = clock_now_ms(), until_ms = now_ms + MIN(LINK_WAIT_MOST_MS, (run->end_ms - now_ms) / 2);

	while (clock_now_ms() + SECOND_LOOK_AFTER_MS < until_ms &&
	       (lacks_a_link(check) || has_fault(check, CODE_GID) || has_fault(check, CODE_IPOIB))) {
		clock_sleep_ms(SECOND_LOOK_AFTER_MS);
		*collection = look_once(run, clock_now_ms());
	}
}

/*
 * A port passes through Init for a moment when the subnet manager changes over, and a device does not open while
 * its driver resets it. So for such ports only the second look counts, also where that gets no answer.
 */
static void look_again(struct collection *collection, struct node_facts *facts)
{
	int64_t pause_ms = MIN(SECOND_LOOK_AFTER_MS, (collection->deadline_ms - clock_now_ms()) / 3);
	struct node_facts again = {.survey = probe_result_of(PROBE_TIMED_OUT, "left no time for a second look")};

	if (pause_ms == SECOND_LOOK_AFTER_MS || !collection->cut_ms) {
		clock_sleep_ms(MAX(pause_ms, 1));
		collection->second_look_ms = clock_now_ms();
		collect_facts(collection, &again);
	}
	for (size_t i = 0; i < facts->port_count; i++) {
		struct port_facts *port = &facts->ports[i];
		const struct port_facts *later = facts_port(&again, port->label);

		if (!is_down_or_unopened(port))
			continue;
		if (later)
			*port = *later;
		if (again.survey.outcome != PROBE_PASSED) {
			port->link_known = false;
			port->attempt = again.survey;
		}
	}
	free(again.ports);
	seen_ports_find(facts);
}

/* Says that a second look has found just these ports down or unopened. */
static struct probe_cache note_of(const struct node_facts *facts)
{
	uint64_t key = HASH_START;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++)
		if (is_down_or_unopened(port))
			key = hash_term(hash_add(key, port->label, strlen(port->label)),
					port->device.incarnation << 8 ^ (uint64_t)port->link.state);
	return (struct probe_cache){"ports", "down", key};
}

static void confirm(const struct quick_run *run, struct collection *collection, bool is_booting)
{
	struct node_facts *facts = &run->check->facts;
	struct probe_cache note = note_of(facts);
	bool is_confirmed = true;
	int64_t stored_ms;

	if (collection->may_reuse_failure && !is_booting &&
	    probe_cache_load(&collection->state, &note, &is_confirmed, sizeof(is_confirmed), &stored_ms) &&
	    clock_now_ms() - stored_ms < run->check->settings->checks.reuse_ms)
		return;
	look_again(collection, facts);
	run_judge(run);
	note = note_of(facts);
	probe_cache_store(&collection->state, &note, &is_confirmed, sizeof(is_confirmed));
}

void run_look(const struct quick_run *run)
{
	const struct quick_request *request = run->request;
	struct quick_check *check = run->check;
	struct collection collection = look_once(run, run->current ? clock_now_ms() : run->started_ms);
	bool is_capture = request->sysroot && request->state.access != STATE_WRITE;
	bool is_booting = checks_take_as_booting(&check->settings->checks, check->facts.stack.uptime_ms);

	if (run->current || is_capture)
		return;
	if (request->may_await_link && is_booting && lacks_a_link(check))
		await_link(run, &collection);
	if (lacks_a_link(check) || has_fault(check, CODE_VERBS_OPEN))
		confirm(run, &collection, is_booting);
	if (seen_ports_update(&check->facts, check->group, &check->judgement, !request->opens_no_device))
		samples_store_ports(&request->state, &check->facts);
	cables_recall(check, request);
	/* No rule needs a spare, so its drops keep no node out of service. */
	for (size_t i = 0; i < check->facts.port_count; i++)
		if (check->judgement.ports[i].status == PORT_SPARE)
			check->facts.ports[i].counters[FLAP_INDEX].grew_ms = 0;
}
