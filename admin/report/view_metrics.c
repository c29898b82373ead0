/* The cluster's drains and budget. What the records add is a matter of a period, which Prometheus keeps itself. */
#include "admin/report/exposition.h"
#include "admin/report/report.h"

static void write_causes(const struct report *report, FILE *out)
{
	size_t counts[CODE_PLACES] = {0};

	for (size_t i = 0; i < report->cause_count; i++)
		counts[report->causes[i].code] = report->causes[i].count;
	/* Zeros too, so that a first drain is a rise and not a new series. */
	gauge_declare(out, "drained_nodes", "Nodes that fabric-check has drained, by cause.");
	for (size_t code = 0; code < CODE_PLACES; code++)
		if (counts[code] || (code < CODE_OTHER && code_table[code].severity >= SEVERITY_DRAIN))
			gauge_sample(out, "drained_nodes", (const char *[]){"code", code_name(code), NULL},
				     (double)counts[code]);
	gauge_declare(out, "drained_together_nodes",
		      "Of those, how many went together, where it looks like one cause.");
	for (size_t i = 0; i < report->cause_count; i++)
		if (report->causes[i].is_one_cause)
			gauge_sample(out, "drained_together_nodes",
				     (const char *[]){"code", code_name(report->causes[i].code), NULL},
				     (double)report->causes[i].together);
	gauge_declare(out, "drain_timestamp_seconds", "When each of those nodes was drained.");
	for (size_t i = 0; i < report->cause_count; i++) {
		for (size_t j = 0; j < report->causes[i].count; j++) {
			const struct report_node *node = report->causes[i].members[j];

			gauge_sample(
				out, "drain_timestamp_seconds",
				(const char *[]){"node", node->name, "code", code_name(node->drain.code), NULL},
				(double)node->drain.since);
		}
	}
}

void report_write_metrics(const struct report *report, FILE *out)
{
	gauge_write(out, "report_timestamp_seconds", "When these metrics were written.", (double)report->now);
	gauge_write(out, "slurm_up", "Whether the controller answered.", report->has_slurm);
	if (report->has_slurm)
		gauge_write(out, "cluster_nodes", "Nodes in the cluster.", (double)report->cluster_size);
	if (report->has_slurm && !report->budget_problem) {
		gauge_write(out, "budget_nodes", "How many nodes may be drained at once.", (double)report->budget);
		gauge_write(out, "budget_left_nodes", "How many more may be drained.",
			    (double)report_budget_left(report));
	}
	if (report->has_slurm || report->has_records)
		write_causes(report, out);
}
