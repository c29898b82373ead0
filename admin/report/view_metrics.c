/* report --metrics */
#include "admin/report/gauge.h"
#include "admin/report/now.h"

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
	now_write_metrics(report, out);
}
