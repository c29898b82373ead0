/* fabric-check history: one node's past, as runs of checks that said the same, and the changes between them. */
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/cli/json.h"
#include "admin/cli/table.h"
#include "admin/report/cables.h"
#include "admin/report/copies.h"
#include "admin/report/timeline.h"
#include "util/array.h"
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
	struct record first;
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
	int64_t failures_cut, passes_cut; /* 0 unless the period lacks such records */
	struct report_node known;	  /* a port's bandwidth is that at the last change */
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
	if (!seen[0] || text_equal(*known, seen))
		return;
	change.from = *known;
	change.to = *known = arena_text(&history->arena, seen);
	if (change.from[0])
		note_change(history, change);
}

static void follow_cable(struct history *history, struct node_port *port, const struct record_cable *seen,
			 int64_t time)
{
	if (!cables_follow(port, seen, &history->arena))
		return;

	struct cable_end from = port->cable.was, to = port->cable.end;

	from.at.is_ambiguous = to.at.is_ambiguous =
		text_equal(from.at.name, to.at.name) && !text_equal(from.at.id, to.at.id);
	note_change(history, (struct history_change){
				     "cable", port->name, arena_text(&history->arena, cable_end_show(&from).text),
				     arena_text(&history->arena, cable_end_show(&to).text), .time = time});
}

static void follow_port(struct history *history, const struct record_port *seen, int64_t time)
{
	struct node_port *port = report_node_port(&history->known, seen->port, &history->arena);

	if (!port)
		return;

	struct history_change change = {.what = "board", .port = port->name, .time = time};

	follow_version(history, change, &port->board_id, seen->board_id);
	change.what = "firmware";
	follow_version(history, change, &port->firmware, seen->firmware);
	follow_cable(history, port, &seen->cable, time);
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
	struct history_run run = {.first = record_copy(record, &history->arena),
				  .least_kbps = NOT_KNOWN,
				  .most_kbps = NOT_KNOWN,
				  .changes_before = history->change_count};

	/* An epilog can be the first to see a change, and still says nothing of the rest. */
	if (history->run_count && !record_gives_verdict(record)) {
		const struct record *judged = &history->runs[history->run_count - 1].first;

		run.first.verdict = judged->verdict;
		run.first.findings = judged->findings;
		run.first.finding_count = judged->finding_count;
	}
	history->runs = memory_grow(history->runs, history->run_count, sizeof(run));
	history->runs[history->run_count++] = run;
}

static void follow(void *context, const struct record *record)
{
	struct history *history = context;
	const struct {
		const char *what, **known, *seen;
	} parts[] = {{"ofed", &history->known.ofed, record->ofed},
		     {"rdma-core", &history->known.rdma_core, record->rdma_core},
		     {"mode", &history->known.mode, record->mode},
		     {"policy", &history->known.policy, record->policy}};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		follow_version(history,
			       (struct history_change){.what = parts[i].what, .port = "", .time = record->time},
			       parts[i].known, parts[i].seen);
	period_note_cut(&history->period, &history->failures_cut, record->failures_cut);
	period_note_cut(&history->period, &history->passes_cut, record->passes_cut);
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

		TEXT_APPEND(what, "%s%s%s: %s", what[0] ? ": " : "", worst ? "" : "not this node's: ", shown->code,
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
	if (history->failures_cut)
		printf("; failures up to %s are no longer kept", time_of_day(history->failures_cut).text);
	if (history->passes_cut)
		printf("; passes and warnings up to %s are no longer kept", time_of_day(history->passes_cut).text);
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

static void add_finding(json_object *item, const struct record_finding *finding)
{
	json_add_text(item, "code", finding->code);
	json_add_text(item, "severity", finding->severity);
	json_add_text(item, "port", finding->port);
	json_add_text(item, "message", finding->message);
	json_add_flag(item, "shared", finding->is_shared);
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
	JSON_ADD_LIST(item, "findings", run->first.findings, run->first.finding_count, add_finding);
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
	json_add_time(root, "failures_cut", history->failures_cut);
	json_add_time(root, "passes_cut", history->passes_cut);
	JSON_ADD_LIST(root, "runs", history->runs, history->run_count, add_run);
	JSON_ADD_LIST(root, "changes", history->changes, history->change_count, add_change);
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

static int print_raw(const struct options *options, const struct timeline *timeline)
{
	struct error error;

	if (options->value[OPTION_JSON] || options->value[OPTION_SINCE] || options->value[OPTION_UNTIL])
		return complain("--raw prints every stored line, and takes no --json, --since or --until");
	if (!record_files_visit(options->value[OPTION_RECORDS], timeline->only_node, copy_lines, NULL, &error) ||
	    (timeline->copy && !record_files_visit(timeline->copy, NULL, copy_lines, NULL, &error)))
		return complain("%s", error.text);
	return 0;
}

int command_history(const struct options *options)
{
	struct history history = {.known = report_node_new("")};
	struct timeline timeline = {.visit = follow, .context = &history};
	struct copies copies;
	struct error error;

	if (!records_choose_node(options, &timeline.only_node, &error))
		return complain("%s", error.text);
	copies_find(options, timeline.only_node, &copies);
	timeline.copy = copies.folder[0] ? copies.folder : NULL;
	if (copies.problem.text[0])
		complain("the copies of records are left out: %s", copies.problem.text);
	if (options->value[OPTION_RAW])
		return print_raw(options, &timeline);
	if (!period_from_options(options, time(NULL), &history.period, &error))
		return complain("%s", error.text);

	bool is_read = timeline_replay(&timeline, options->value[OPTION_RECORDS], &error);

	if (is_read)
		(options->value[OPTION_JSON] ? print_json : print_table)(&history, &timeline);
	free(history.runs);
	free(history.changes);
	free(history.known.ports);
	arena_free(&history.arena);
	return is_read ? 0 : complain("%s", error.text);
}
