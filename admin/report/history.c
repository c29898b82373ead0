/* fabric-check history */
#include "admin/report/history.h"

#include <time.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/cli/json.h"
#include "admin/cli/table.h"
#include "admin/report/record_files.h"
#include "admin/report/timeline.h"
#include "util/units.h"

enum { HISTORY_JSON_FORMAT = 1 };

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
	struct record record = {.findings = run->findings, .finding_count = run->finding_count};
	const struct record_finding *worst = record_worst(&record);
	char speed[64] = "", what[1024] = "";

	if (run->least_kbps != NOT_KNOWN)
		TEXT_FORMAT(speed, "%.1f", in_gbps(run->least_kbps));
	if (run->most_kbps != run->least_kbps)
		TEXT_APPEND(speed, "-%.1f", in_gbps(run->most_kbps));
	if (run->drained || run->resumed)
		TEXT_COPY(what, run->drained ? "drained" : "resumed");
	if (run->finding_count) {
		const struct record_finding *shown = worst ? worst : run->findings;

		TEXT_APPEND(what, "%s%s%s %s", what[0] ? ": " : "", worst ? "" : "not this node's: ", shown->code,
			    shown->message);
		if (run->finding_count > 1)
			TEXT_APPEND(what, " (and %zu more)", run->finding_count - 1);
		if (run->job)
			TEXT_APPEND(what, " (job %u)", run->job);
	}
	table_add(table, "%s", time_of_day(run->first).text);
	table_add(table, "%s", run->checks > 1 ? time_span(run->last - run->first).text : "");
	table_add(table, "%zu", run->checks);
	table_add(table, "%s", verdict_name(run->verdict));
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
	json_add_integer(item, "first", run->first);
	json_add_integer(item, "last", run->last);
	json_add_count(item, "checks", run->checks);
	json_add_text(item, "verdict", verdict_name(run->verdict));
	json_add_child(item, "job", run->job ? json_object_new_int64(run->job) : NULL);
	json_add_flag(item, "drained", run->drained);
	json_add_flag(item, "resumed", run->resumed);
	json_add_count(item, "jobs_stopped", run->jobs_stopped);
	json_add_number(item, "least_kbps", run->least_kbps);
	json_add_number(item, "most_kbps", run->most_kbps);

	json_object *findings = json_add_child(item, "findings", json_object_new_array());

	for (size_t i = 0; i < run->finding_count; i++) {
		json_object *finding = json_add_item(findings);

		json_add_text(finding, "code", run->findings[i].code);
		json_add_text(finding, "severity", run->findings[i].severity);
		json_add_text(finding, "port", run->findings[i].port);
		json_add_text(finding, "message", run->findings[i].message);
		json_add_flag(finding, "shared", run->findings[i].is_shared);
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
	struct timeline timeline = {.only_node = options_node(options)};
	struct history history = {0};
	struct error error;

	if (options->value[OPTION_RAW])
		return print_raw(options);
	if (!period_from_options(options, time(NULL), &history.period, &error))
		return complain("%s", error.text);

	bool is_read = timeline_read(&timeline, options->value[OPTION_RECORDS], &error);

	is_read &= timeline_replay(&timeline, history_follow, &history, &error);
	if (is_read)
		(options->value[OPTION_JSON] ? print_json : print_table)(&history, &timeline);
	history_free(&history);
	return is_read ? 0 : complain("%s", error.text);
}
