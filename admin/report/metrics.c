/* Prometheus's text format, for `metrics` and `report --metrics`. Every metric is a gauge. */
#include <stdlib.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/report/output.h"
#include "admin/report/report.h"
#include "admin/report/timeline.h"

enum { BYTES_PER_KILOBIT = 125 };

#define PREFIX "fabric_check_"

/* The labels follow the value, as names and values in turn. */
#define GAUGE_SAMPLE(gauge, value, ...) gauge_sample(gauge, (double)(value), (const char *[]){__VA_ARGS__, NULL})

struct gauge {
	FILE *out;
	const char *name;
};

static struct gauge gauge_declare(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s gauge\n", name, help, name);
	return (struct gauge){out, name};
}

static void gauge_sample(struct gauge gauge, double value, const char *const *labels)
{
	fprintf(gauge.out, PREFIX "%s", gauge.name);
	for (size_t i = 0; labels && labels[i]; i += 2) {
		fprintf(gauge.out, "%c%s=\"", i ? ',' : '{', labels[i]);
		for (const char *at = labels[i + 1]; *at; at++)
			fprintf(gauge.out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
		fputs(labels[i + 2] ? "\"" : "\"}", gauge.out);
	}
	fprintf(gauge.out, " %.15g\n", value);
}

static void gauge_write(FILE *out, const char *name, const char *help, double value)
{
	gauge_sample(gauge_declare(out, name, help), value, NULL);
}

static void write_causes(const struct report *report, FILE *out)
{
	const struct report_cause *first = report->causes, *end = first + report->cause_count;
	struct gauge gauge = gauge_declare(out, "drained_nodes", "Nodes that fabric-check has drained, by cause.");
	size_t counts[CODE_PLACES] = {0};

	for (const struct report_cause *cause = first; cause < end; cause++)
		counts[cause->code] = cause->count;
	/* Zeros too, so that a first drain is a rise and not a new series. */
	for (size_t code = 0; code < CODE_PLACES; code++)
		if (counts[code] || (code < CODE_OTHER && code_table[code].severity >= SEVERITY_DRAIN))
			GAUGE_SAMPLE(gauge, counts[code], "code", code_name(code));
	gauge = gauge_declare(out, "drained_together_nodes",
			      "Of those, how many went together, where it looks like one cause.");
	for (const struct report_cause *cause = first; cause < end; cause++)
		if (cause->is_one_cause)
			GAUGE_SAMPLE(gauge, cause->together, "code", code_name(cause->code));
	gauge = gauge_declare(out, "drain_timestamp_seconds", "When each of those nodes was drained.");
	for (const struct report_cause *cause = first; cause < end; cause++)
		for (size_t i = 0; i < cause->count; i++)
			GAUGE_SAMPLE(gauge, cause->members[i]->drain.since, "node", cause->members[i]->name, "code",
				     code_name(cause->code));
}

/* The cluster's drains and budget. What the records add is a matter of a period, which Prometheus keeps itself. */
void report_write_metrics(const struct report *report, FILE *out)
{
	gauge_write(out, "report_timestamp_seconds", "When these metrics were written.", (double)report->now);
	gauge_write(out, "slurm_up", "Whether the controller answered.", report->has_slurm);
	if (report->has_slurm)
		gauge_write(out, "cluster_nodes", "Nodes in the cluster.", (double)report->cluster_size);
	if (report->has_budget) {
		gauge_write(out, "budget_nodes", "How many nodes may be drained at once.", (double)report->budget);
		gauge_write(out, "budget_left_nodes", "How many more may be drained.",
			    (double)report_budget_left(report));
	}
	if (report->has_slurm || report->has_records)
		write_causes(report, out);
}

/* What a node's records last said. */
struct latest {
	int64_t time;	      /* 0 without records */
	struct record judged; /* the last that gave a verdict */
	struct report_node node;
	struct arena judged_arena, arena;
};

static void note_record(void *context, const struct record *record)
{
	struct latest *latest = context;

	latest->time = record->time;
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
	for (const struct record_finding *at = judged->findings; at < judged->findings + judged->finding_count;
	     at++)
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

int command_metrics(const struct options *options)
{
	struct latest latest = {.node = report_node_new("")};
	struct timeline timeline = {.visit = note_record, .context = &latest};
	struct output output;
	struct error error;
	bool is_read = records_choose_node(options, &timeline.only_node, &error) &&
		       timeline_replay(&timeline, options->value[OPTION_RECORDS], &error);
	const char *node = timeline.only_node;

	/* Written all the same, or the last file would go on saying that the node passes. */
	output_open(&output, options->value[OPTION_OUTPUT]);
	GAUGE_SAMPLE(gauge_declare(output.stream, "records_up", "Whether the node's records could be read."),
		     is_read, "node", node);
	if (is_read)
		GAUGE_SAMPLE(gauge_declare(output.stream, "skipped_records",
					   "Stored records that are torn, or of an unknown format."),
			     timeline.tally.skipped, "node", node);
	if (is_read && latest.time)
		write_latest(&latest, node, output.stream);
	arena_free(&latest.judged_arena);
	arena_free(&latest.arena);
	free(latest.node.ports);

	int status = output_close(&output);

	return is_read ? status : complain("%s", error.text);
}
