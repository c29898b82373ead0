#include <stdlib.h>
#include <sys/param.h>

#include "admin/report/history.h"
#include "admin/report/timeline.h"

/* Against the figure at the last change, so that a slow decline shows too. */
enum { BANDWIDTH_CHANGE_PERCENT = 15 };

static void add_change(struct history *history, struct history_change change)
{
	if (!period_holds(&history->period, change.time))
		return;
	history->changes = memory_grow(history->changes, history->change_count, sizeof(change));
	history->changes[history->change_count++] = change;
}

/* A record that lacks the version is no change, and nor is the first that has it. */
static void follow_version(struct history *history, struct history_change change, const char **known,
			   const char *seen)
{
	if (!seen[0] || (*known && text_equal(*known, seen)))
		return;
	change.from = *known;
	change.to = *known = arena_text(&history->arena, seen);
	if (change.from)
		add_change(history, change);
}

static struct history_port *find_port(struct history *history, const char *name)
{
	for (size_t i = 0; i < history->port_count; i++)
		if (text_equal(history->ports[i].name, name))
			return &history->ports[i];
	history->ports = memory_grow(history->ports, history->port_count, sizeof(*history->ports));
	history->ports[history->port_count] =
		(struct history_port){.name = arena_text(&history->arena, name), .kbps = NOT_KNOWN};
	return &history->ports[history->port_count++];
}

static void follow_port(struct history *history, const struct record_port *seen, int64_t time)
{
	struct history_port *port = find_port(history, seen->port);
	struct history_change change = {.what = "board", .port = port->name, .time = time};

	follow_version(history, change, &port->board_id, seen->board_id);
	change.what = "firmware";
	follow_version(history, change, &port->firmware, seen->firmware);
	if (seen->kbps == NOT_KNOWN)
		return;
	if (port->kbps != NOT_KNOWN) {
		if (llabs((long long)seen->kbps - port->kbps) * 100 <=
		    (long long)port->kbps * BANDWIDTH_CHANGE_PERCENT)
			return;
		change.what = "bandwidth";
		change.from_kbps = port->kbps;
		change.to_kbps = seen->kbps;
		add_change(history, change);
	}
	port->kbps = seen->kbps;
}

static bool continues(const struct history *history, const struct history_run *run, const struct record *record)
{
	if (run->changes_before != history->change_count || record->drained || record->resumed)
		return false;
	if (!record_gives_verdict(record))
		return true;
	if (run->verdict != record->verdict || run->finding_count != record->finding_count)
		return false;
	for (size_t i = 0; i < run->finding_count; i++)
		if (!text_equal(run->findings[i].code, record->findings[i].code) ||
		    !text_equal(run->findings[i].port, record->findings[i].port))
			return false;
	return true;
}

static struct record_finding *keep_findings(struct arena *arena, const struct record *record)
{
	struct record_finding *findings = arena_new(arena, record->finding_count, sizeof(*findings));

	for (size_t i = 0; i < record->finding_count; i++) {
		const struct record_finding *seen = &record->findings[i];

		findings[i] = (struct record_finding){
			arena_text(arena, seen->code), arena_text(arena, seen->severity),
			arena_text(arena, seen->port), arena_text(arena, seen->message), seen->is_shared};
	}
	return findings;
}

static void begin_run(struct history *history, const struct record *record)
{
	struct history_run run = {
		.first = record->time,
		.verdict = record->verdict,
		.findings = keep_findings(&history->arena, record),
		.finding_count = record->finding_count,
		.job = record->job,
		.drained = record->drained,
		.resumed = record->resumed,
		.least_kbps = NOT_KNOWN,
		.most_kbps = NOT_KNOWN,
		.changes_before = history->change_count,
	};

	/* An epilog can be the first to see a change, and still says nothing of the rest. */
	if (history->run_count && !record_gives_verdict(record)) {
		const struct history_run *before = &history->runs[history->run_count - 1];

		run.verdict = before->verdict;
		run.findings = before->findings;
		run.finding_count = before->finding_count;
	}
	history->runs = memory_grow(history->runs, history->run_count, sizeof(run));
	history->runs[history->run_count++] = run;
}

void history_follow(void *context, const struct record *record)
{
	struct history *history = context;

	follow_version(history, (struct history_change){.what = "ofed", .port = "", .time = record->time},
		       &history->ofed, record->ofed);
	follow_version(history, (struct history_change){.what = "rdma-core", .port = "", .time = record->time},
		       &history->rdma_core, record->rdma_core);
	for (size_t i = 0; i < record->port_count; i++)
		follow_port(history, &record->ports[i], record->time);
	if (!period_holds(&history->period, record->time))
		return;
	if (!history->run_count || !continues(history, &history->runs[history->run_count - 1], record))
		begin_run(history, record);

	struct history_run *run = &history->runs[history->run_count - 1];

	run->last = record->time;
	run->checks++;
	run->jobs_stopped += record->job_stopped;
	for (size_t i = 0; i < record->port_count; i++) {
		int kbps = record->ports[i].kbps;

		if (kbps != NOT_KNOWN && (run->least_kbps == NOT_KNOWN || kbps < run->least_kbps))
			run->least_kbps = kbps;
		run->most_kbps = MAX(run->most_kbps, kbps);
	}
}

void history_free(struct history *history)
{
	free(history->runs);
	free(history->changes);
	free(history->ports);
	arena_free(&history->arena);
}
