/* fabric-check metrics: what this node's records last said. It runs no check. */
#include <stdlib.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/report/exposition.h"
#include "admin/report/output.h"
#include "admin/report/timeline.h"

enum { TEXT_BYTES = 256, MOST_PORTS = 256, BYTES_PER_KILOBIT = 125 };

struct latest {
	int64_t time; /* 0 without records */
	enum verdict verdict;
	struct finding_labels {
		char code[TEXT_BYTES], severity[TEXT_BYTES], port[TEXT_BYTES];
	} * findings;
	size_t finding_count;
	struct speed {
		char port[TEXT_BYTES];
		int kbps;
		int64_t time;
	} * speeds;
	size_t speed_count;
};

/* The collector refuses a whole file for one series that it has twice. */
static void note_finding(struct latest *latest, const struct record_finding *finding)
{
	for (size_t i = 0; i < latest->finding_count; i++)
		if (text_equal(latest->findings[i].code, finding->code) &&
		    text_equal(latest->findings[i].severity, finding->severity) &&
		    text_equal(latest->findings[i].port, finding->port))
			return;
	latest->findings = memory_grow(latest->findings, latest->finding_count, sizeof(*latest->findings));

	struct finding_labels *seen = &latest->findings[latest->finding_count++];

	TEXT_COPY(seen->code, finding->code);
	TEXT_COPY(seen->severity, finding->severity);
	TEXT_COPY(seen->port, finding->port);
}

static void note_speed(struct latest *latest, const struct record_port *port, int64_t time)
{
	size_t i = 0;

	while (i < latest->speed_count && !text_equal(latest->speeds[i].port, port->port))
		i++;
	if (i == MOST_PORTS)
		return;
	if (i == latest->speed_count)
		latest->speeds = memory_grow(latest->speeds, latest->speed_count++, sizeof(*latest->speeds));
	latest->speeds[i] = (struct speed){.kbps = port->kbps, .time = time};
	TEXT_COPY(latest->speeds[i].port, port->port);
}

static void note_record(void *context, const struct record *record)
{
	struct latest *latest = context;

	latest->time = record->time;
	for (size_t i = 0; i < record->port_count; i++)
		if (record->ports[i].kbps != NOT_KNOWN)
			note_speed(latest, &record->ports[i], record->time);
	if (!record_gives_verdict(record))
		return;
	latest->verdict = record->verdict;
	latest->finding_count = 0;
	for (size_t i = 0; i < record->finding_count; i++)
		if (!record->findings[i].is_shared)
			note_finding(latest, &record->findings[i]);
}

static void write_latest(const struct latest *latest, const char *node, FILE *out)
{
	gauge_declare(out, "last_check_timestamp_seconds", "When the node was last checked.");
	gauge_sample(out, "last_check_timestamp_seconds", (const char *[]){"node", node, NULL},
		     (double)latest->time);
	gauge_declare(out, "verdict", "1 for the node's last verdict, 0 for the others.");
	for (enum verdict verdict = VERDICT_PASS; verdict <= VERDICT_UNKNOWN; verdict++)
		gauge_sample(out, "verdict", (const char *[]){"node", node, "verdict", verdict_name(verdict), NULL},
			     verdict == latest->verdict);
	gauge_declare(out, "finding", "1 for each finding behind that verdict.");
	for (size_t i = 0; i < latest->finding_count; i++)
		gauge_sample(out, "finding",
			     (const char *[]){"node", node, "code", latest->findings[i].code, "severity",
					      latest->findings[i].severity, "port", latest->findings[i].port, NULL},
			     1);
	gauge_declare(out, "bandwidth_bytes_per_second", "What a port last carried to another node.");
	for (size_t i = 0; i < latest->speed_count; i++)
		gauge_sample(out, "bandwidth_bytes_per_second",
			     (const char *[]){"node", node, "port", latest->speeds[i].port, NULL},
			     (double)latest->speeds[i].kbps * BYTES_PER_KILOBIT);
	gauge_declare(out, "bandwidth_timestamp_seconds", "When that was measured.");
	for (size_t i = 0; i < latest->speed_count; i++)
		gauge_sample(out, "bandwidth_timestamp_seconds",
			     (const char *[]){"node", node, "port", latest->speeds[i].port, NULL},
			     (double)latest->speeds[i].time);
}

static int write_metrics(const struct latest *latest, const struct timeline *timeline, const char *path)
{
	struct output output;

	output_open(&output, path);
	gauge_declare(output.stream, "skipped_records", "Stored records that are torn, or of an unknown format.");
	gauge_sample(output.stream, "skipped_records", (const char *[]){"node", timeline->only_node, NULL},
		     (double)timeline->tally.skipped);
	if (latest->time)
		write_latest(latest, timeline->only_node, output.stream);
	return output_close(&output);
}

int command_metrics(const struct options *options)
{
	struct timeline timeline = {.only_node = options_node(options)};
	struct latest latest = {0};
	struct error error;
	bool is_read = timeline_read(&timeline, options->value[OPTION_RECORDS], &error);

	is_read &= timeline_replay(&timeline, note_record, &latest, &error);

	int status = is_read ? write_metrics(&latest, &timeline, options->value[OPTION_OUTPUT])
			     : complain("%s", error.text);

	free(latest.findings);
	free(latest.speeds);
	return status;
}
