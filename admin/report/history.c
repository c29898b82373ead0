/* fabric-check history: one node's past, as runs of checks that said the same, and the changes between them. */
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/cli/json.h"
#include "admin/cli/table.h"
#include "admin/report/period.h"
#include "admin/report/timeline.h"
#include "util/units.h"

enum { HISTORY_JSON_FORMAT = 1 };

/* Against the figure at the last change, so that a slow decline shows too. */
enum { BANDWIDTH_CHANGE_PERCENT = 15 };

struct history_change {
	const char *what, *port, *from, *to; /* the versions, or NULL for bandwidth */
	int from_kbps, to_kbps;
	int64_t time;
};

struct history_run {
	struct record first; /* its ports and texts are gone, but for the findings' */
	int64_t last;
	size_t checks, jobs_stopped;
	int least_kbps, most_kbps; /* over all ports; may be NOT_KNOWN */
	size_t changes_before;	   /* how many of the history's */
};

struct history {
	struct period period;
	struct history_run *runs;
	size_t run_count;
	struct history_change *changes;
	size_t change_count;

	const char *ofed, *rdma_core;
	struct history_port {
		const char *name, *board_id, *firmware;
		int kbps; /* at the last change */
	} * ports;
	size_t port_count;
	struct arena arena;
};

static void note_change(struct history *history, struct history_change change)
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
		note_change(history, change);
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
		note_change(history, change);
	}
	port->kbps = seen->kbps;
}

static bool continues(const struct history *history, const struct history_run *run, const struct record *record)
{
	if (run->changes_before != history->change_count || record->drained || record->resumed)
		return false;
	if (!record_gives_verdict(record))
		return true;
	if (run->first.verdict != record->verdict || run->first.finding_count != record->finding_count)
		return false;
	for (size_t i = 0; i < run->first.finding_count; i++)
		if (!text_equal(run->first.findings[i].code, record->findings[i].code) ||
		    !text_equal(run->first.findings[i].port, record->findings[i].port))
			return false;
	return true;
}

static void begin_run(struct history *history, const struct record *record)
{
	struct history_run run = {.first = *record,
				  .least_kbps = NOT_KNOWN,
				  .most_kbps = NOT_KNOWN,
				  .changes_before = history->change_count};
	const struct record *judged = record;

	/* An epilog can be the first to see a change, and still says nothing of the rest. */
	if (history->run_count && !record_gives_verdict(record))
		judged = &history->runs[history->run_count - 1].first;
	run.first.verdict = judged->verdict;
	run.first.findings = record_copy_findings(judged, &history->arena);
	run.first.finding_count = judged->finding_count;
	history->runs = memory_grow(history->runs, history->run_count, sizeof(run));
	history->runs[history->run_count++] = run;
}

static void follow(void *context, const struct record *record)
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

static void add_change_row(struct table *table, const struct history_change *change)
{
	struct time_text time = time_of_day(change->time);
	char what[1024];

	if (change->from)
		TEXT_FORMAT(what, "%s%s%s: %s -> %s", change->what, change->port[0] ? " " : "", change->port,
			    change->from, change->to);
	else
		TEXT_FORMAT(what, "bandwidth %s: %.1f -> %.1f Gb/s", change->port, in_gbps(change->from_kbps),
			    in_gbps(change->to_kbps));
	table_add_row(table, (const char *[]){time.text, "", "", "change", "", what});
}

static void add_run_row(struct table *table, const struct history_run *run)
{
	const struct record_finding *worst = record_worst(&run->first);
	char speed[64] = "", what[1024] = "";

	if (run->least_kbps != NOT_KNOWN)
		TEXT_FORMAT(speed, "%.1f", in_gbps(run->least_kbps));
	if (run->most_kbps != run->least_kbps)
		TEXT_APPEND(speed, "-%.1f", in_gbps(run->most_kbps));
	if (run->first.drained || run->first.resumed)
		TEXT_COPY(what, run->first.drained ? "drained" : "resumed");
	if (run->first.finding_count) {
		const struct record_finding *shown = worst ? worst : run->first.findings;

		TEXT_APPEND(what, "%s%s%s %s", what[0] ? ": " : "", worst ? "" : "not this node's: ", shown->code,
			    shown->message);
		if (run->first.finding_count > 1)
			TEXT_APPEND(what, " (and %zu more)", run->first.finding_count - 1);
		if (run->first.job)
			TEXT_APPEND(what, " (job %u)", run->first.job);
	}
	table_add(table, "%s", time_of_day(run->first.time).text);
	table_add(table, "%s", run->checks > 1 ? time_span(run->last - run->first.time).text : "");
	table_add(table, "%zu", run->checks);
	table_add(table, "%s", verdict_name(run->first.verdict));
	table_add(table, "%s", speed);
	table_add(table, "%s", what);
}

static void print_table(const struct history *history, const struct timeline *timeline)
{
	struct table table = {.columns = 6};
	size_t checks = 0, change = 0;

	for (size_t i = 0; i < history->run_count; i++)
		checks += history->runs[i].checks;
	printf("%s: %zu check%s", timeline->only_node, checks, plural(checks));
	if (timeline->tally.skipped)
		printf("; %zu torn or unknown record%s skipped", timeline->tally.skipped,
		       plural(timeline->tally.skipped));
	puts(checks || !timeline->tally.read ? "" : "; see --node, --since and --until for the other records");
	if (!checks)
		return;
	table_add_row(&table, (const char *[]){"FROM", "FOR", "CHECKS", "VERDICT", "Gb/s", "WHAT"});
	for (size_t i = 0; i < history->run_count; i++) {
		while (change < history->runs[i].changes_before)
			add_change_row(&table, &history->changes[change++]);
		add_run_row(&table, &history->runs[i]);
	}
	table_print(&table);
}

static void add_run(json_object *item, const struct history_run *run)
{
	json_add_integer(item, "first", run->first.time);
	json_add_integer(item, "last", run->last);
	json_add_count(item, "checks", run->checks);
	json_add_text(item, "verdict", verdict_name(run->first.verdict));
	json_add_child(item, "job", run->first.job ? json_object_new_int64(run->first.job) : NULL);
	json_add_flag(item, "drained", run->first.drained);
	json_add_flag(item, "resumed", run->first.resumed);
	json_add_count(item, "jobs_stopped", run->jobs_stopped);
	json_add_number(item, "least_kbps", run->least_kbps);
	json_add_number(item, "most_kbps", run->most_kbps);

	json_object *findings = json_add_child(item, "findings", json_object_new_array());

	for (size_t i = 0; i < run->first.finding_count; i++) {
		json_object *finding = json_add_item(findings);

		json_add_text(finding, "code", run->first.findings[i].code);
		json_add_text(finding, "severity", run->first.findings[i].severity);
		json_add_text(finding, "port", run->first.findings[i].port);
		json_add_text(finding, "message", run->first.findings[i].message);
		json_add_flag(finding, "shared", run->first.findings[i].is_shared);
	}
}

static void add_change(json_object *item, const struct history_change *change)
{
	json_add_integer(item, "time", change->time);
	json_add_text(item, "what", change->what);
	json_add_text(item, "port", change->port);
	json_add_child(item, "from",
		       change->from ? json_object_new_string(change->from)
				    : json_object_new_int(change->from_kbps));
	json_add_child(item, "to",
		       change->to ? json_object_new_string(change->to) : json_object_new_int(change->to_kbps));
}

static void print_json(const struct history *history, const struct timeline *timeline)
{
	json_object *root = json_object_new_object();

	json_add_integer(root, "format", HISTORY_JSON_FORMAT);
	json_add_text(root, "node", timeline->only_node);
	json_add_count(root, "skipped", timeline->tally.skipped);

	json_object *runs = json_add_child(root, "runs", json_object_new_array());
	json_object *changes = json_add_child(root, "changes", json_object_new_array());

	for (size_t i = 0; i < history->run_count; i++)
		add_run(json_add_item(runs), &history->runs[i]);
	for (size_t i = 0; i < history->change_count; i++)
		add_change(json_add_item(changes), &history->changes[i]);
	json_print(root);
}

/* Torn lines too, for the report to count. Each is ended, so that it can't take the next with it. */
static void copy_lines(void *context, FILE *stream)
{
	int last = '\n';

	(void)context;
	for (int c; (c = getc_unlocked(stream)) != EOF; last = c)
		putchar_unlocked(c == '\n' || (c >= ' ' && c <= '~') ? c : '?');
	if (last != '\n')
		putchar('\n');
}

static int print_raw(const struct options *options)
{
	struct error error;

	if (options->value[OPTION_JSON] || options->value[OPTION_SINCE] || options->value[OPTION_UNTIL])
		return complain("--raw prints every stored line, and takes no --json, --since or --until");
	if (!record_files_visit(options->value[OPTION_RECORDS], options_node(options), copy_lines, NULL, &error))
		return complain("%s", error.text);
	return 0;
}

int command_history(const struct options *options)
{
	struct history history = {0};
	struct timeline timeline = {.only_node = options_node(options), .visit = follow, .context = &history};
	struct error error;

	if (options->value[OPTION_RAW])
		return print_raw(options);
	if (!period_from_options(options, time(NULL), &history.period, &error))
		return complain("%s", error.text);

	bool is_read = timeline_replay(&timeline, options->value[OPTION_RECORDS], &error);

	if (is_read)
		(options->value[OPTION_JSON] ? print_json : print_table)(&history, &timeline);
	free(history.runs);
	free(history.changes);
	free(history.ports);
	arena_free(&history.arena);
	return is_read ? 0 : complain("%s", error.text);
}
