/* fabric-check metrics: one node's. */
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/report/gauge.h"
#include "admin/report/node_now.h"
#include "admin/report/output.h"
#include "admin/report/report.h"
#include "admin/report/timeline.h"

enum { BYTES_PER_KILOBIT = 125, MOST_PORT_COUNTERS = 1024 };

/* Of the last 24 hours. Old records are dropped, so a total would not only grow. */
struct recent {
	int64_t since;
	size_t checks[VERDICT_UNKNOWN + 1], drains, stopped_jobs;
	struct port_counter {
		const char *port, *counter;
		double growth;
	} * counters;
	size_t counter_count;
};

/* What a node's records last said. */
struct latest {
	int64_t time;	      /* 0 without records */
	struct record judged; /* the last that gave a verdict */
	struct report_node node;
	struct recent recent;
	struct arena judged_arena, arena;
};

static void add_growth(struct recent *recent, const char *port, const struct record_growth *growth,
		       struct arena *arena)
{
	size_t i = 0;

	while (i < recent->counter_count && !(text_equal(recent->counters[i].port, port) &&
					      text_equal(recent->counters[i].counter, growth->counter)))
		i++;
	if (i == MOST_PORT_COUNTERS)
		return;
	if (i == recent->counter_count) {
		recent->counters = memory_grow(recent->counters, i, sizeof(*recent->counters));
		recent->counters[recent->counter_count++] =
			(struct port_counter){arena_text(arena, port), arena_text(arena, growth->counter), 0};
	}
	recent->counters[i].growth += (double)growth->growth;
}

static void count_if_recent(struct recent *recent, const struct record *record, struct arena *arena)
{
	if (record->time < recent->since)
		return;
	recent->checks[record->verdict]++;
	recent->drains += record->drained;
	recent->stopped_jobs += record->job_stopped;
	for (const struct record_port *port = record->ports; port < record->ports + record->port_count; port++)
		for (size_t i = 0; i < port->growth_count; i++)
			add_growth(recent, port->port, &port->growths[i], arena);
}

static void note_record(void *context, const struct record *record)
{
	struct latest *latest = context;

	latest->time = record->time;
	count_if_recent(&latest->recent, record, &latest->arena);
	report_node_update(&latest->node, record, &latest->arena);
	if (!record_gives_verdict(record))
		return;
	arena_free(&latest->judged_arena);
	latest->judged = record_copy(record, &latest->judged_arena);
}

/* The collector refuses a whole file for one series that it has twice. */
static bool is_repeat(const struct record_finding *first, const struct record_finding *finding)
{
	for (const struct record_finding *at = first; at < finding; at++)
		if (!at->is_shared && text_equal(at->code, finding->code) &&
		    text_equal(at->severity, finding->severity) && text_equal(at->port, finding->port))
			return true;
	return false;
}

static void write_latest(const struct latest *latest, const char *node, FILE *out)
{
	const struct node_port *ports = latest->node.ports;
	const struct record *judged = &latest->judged;
	struct gauge gauge = gauge_declare(out, "last_check_timestamp_seconds", "When the node was last checked.");

	GAUGE_SAMPLE(gauge, latest->time, "node", node);
	gauge = gauge_declare(out, "verdict", "1 for the node's last verdict, 0 for the others.");
	for (enum verdict verdict = VERDICT_PASS; verdict <= VERDICT_UNKNOWN; verdict++)
		GAUGE_SAMPLE(gauge, verdict == judged->verdict, "node", node, "verdict", verdict_name(verdict));
	gauge = gauge_declare(out, "finding", "1 for each finding behind that verdict.");
	for (const struct record_finding *at = judged->findings;
	     at && at < judged->findings + judged->finding_count; at++)
		if (!at->is_shared && !is_repeat(judged->findings, at))
			GAUGE_SAMPLE(gauge, 1, "node", node, "code", at->code, "severity", at->severity, "port",
				     at->port);
	gauge = gauge_declare(out, "bandwidth_bytes_per_second", "What a port last carried to another node.");
	for (size_t i = 0; i < latest->node.port_count; i++)
		if (ports[i].kbps != NOT_KNOWN)
			GAUGE_SAMPLE(gauge, (int64_t)ports[i].kbps * BYTES_PER_KILOBIT, "node", node, "port",
				     ports[i].name);
	gauge = gauge_declare(out, "bandwidth_timestamp_seconds", "When that was measured.");
	for (size_t i = 0; i < latest->node.port_count; i++)
		if (ports[i].kbps != NOT_KNOWN)
			GAUGE_SAMPLE(gauge, ports[i].measured, "node", node, "port", ports[i].name);
}

static void write_recent(const struct recent *recent, const char *node, FILE *out)
{
	struct gauge gauge = gauge_declare(out, "recent_checks", "Checks in the last 24 hours, by verdict.");

	for (enum verdict verdict = VERDICT_PASS; verdict <= VERDICT_UNKNOWN; verdict++)
		GAUGE_SAMPLE(gauge, recent->checks[verdict], "node", node, "verdict", verdict_name(verdict));
	gauge = gauge_declare(out, "recent_drains", "How often the node drained itself in that time.");
	GAUGE_SAMPLE(gauge, recent->drains, "node", node);
	gauge = gauge_declare(out, "recent_stopped_jobs", "Jobs that it kept from starting in that time.");
	GAUGE_SAMPLE(gauge, recent->stopped_jobs, "node", node);
	gauge = gauge_declare(out, "recent_port_errors", "How much a port's counter grew under jobs in that time.");
	for (const struct port_counter *at = recent->counters; at < recent->counters + recent->counter_count; at++)
		GAUGE_SAMPLE(gauge, at->growth, "node", node, "port", at->port, "counter", at->counter);
}

static void write_now(const struct node_now *now, const struct latest *latest, const char *node, FILE *out)
{
	const char *mode = now->mode[0] ? now->mode : latest->node.mode;
	const char *hash = now->policy[0] ? now->policy : latest->node.policy;
	int64_t last_run = MAX(now->health_time, latest->time);
	struct gauge gauge = gauge_declare(out, "mode", "1 for the node's mode, 0 for the others.");

	for (size_t i = 0; mode[0] && mode_names[i]; i++)
		GAUGE_SAMPLE(gauge, text_equal(mode, mode_names[i]), "node", node, "mode", mode_names[i]);
	gauge = gauge_declare(out, "policy_info", "1, with the hash of the values in the node's policy.");
	if (hash[0])
		GAUGE_SAMPLE(gauge, 1, "node", node, "hash", hash);
	if (!now->is_known)
		return;
	gauge = gauge_declare(out, "metrics_timestamp_seconds", "When these metrics were written.");
	GAUGE_SAMPLE(gauge, time(NULL), "node", node);
	gauge = gauge_declare(out, "off_switch", "Whether the off switch is set.");
	GAUGE_SAMPLE(gauge, now->has_off_switch, "node", node);
	gauge = gauge_declare(out, "unchecked",
			      "Whether the last health check found that the plugin or the program does not load.");
	GAUGE_SAMPLE(gauge, now->is_unchecked, "node", node);
	gauge = gauge_declare(out, "last_run_timestamp_seconds",
			      "When a hook last ran, also one that had nothing to check; or 0.");
	GAUGE_SAMPLE(gauge, last_run, "node", node);
	gauge = gauge_declare(out, "running_jobs", "Jobs that our prolog has seen, and our epilog has not.");
	GAUGE_SAMPLE(gauge, now->running_jobs, "node", node);
}

int command_metrics(const struct options *options)
{
	struct latest latest = {.node = report_node_new(""), .recent.since = time(NULL) - DAY_S};
	struct timeline timeline = {.visit = note_record, .context = &latest};
	struct output output;
	struct error error;
	bool is_read = records_choose_node(options, &timeline.only_node, &error) &&
		       timeline_replay(&timeline, options->value[OPTION_RECORDS], &error);
	const char *node = timeline.only_node;
	struct node_now now = node_now_ask(options, node);

	/* Nothing is checked or recorded then, and the last verdict only grows old. */
	if (text_equal(now.mode, mode_names[MODE_OFF]))
		latest.judged = (struct record){.verdict = VERDICT_UNKNOWN};

	/* Written all the same, or the last file would go on saying that the node passes. */
	output_open(&output, options->value[OPTION_OUTPUT]);
	GAUGE_SAMPLE(gauge_declare(output.stream, "records_up", "Whether the node's records could be read."),
		     is_read, "node", node);
	if (is_read)
		GAUGE_SAMPLE(gauge_declare(output.stream, "skipped_records",
					   "Stored records that are torn, or of an unknown format."),
			     timeline.tally.skipped, "node", node);
	write_now(&now, &latest, node, output.stream);
	if (is_read && latest.time) {
		write_latest(&latest, node, output.stream);
		write_recent(&latest.recent, node, output.stream);
	}
	free(latest.recent.counters);
	arena_free(&latest.judged_arena);
	arena_free(&latest.arena);
	free(latest.node.ports);

	int status = output_close(&output);

	return is_read ? status : complain("%s", error.text);
}
