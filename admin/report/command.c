/* fabric-check report */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/report/copies.h"
#include "admin/report/output.h"
#include "admin/report/report.h"
#include "controller/cluster.h"
#include "controller/nodes.h"
#include "policy/budget.h"

static bool choose_codes(struct report_filter *filter, struct error *error)
{
	const char *list = filter->code_list;
	char name[64];

	for (size_t i = 0; i < CODE_PLACES; i++)
		filter->codes[i] = !list;
	while (list && text_next_item(&list, ',', name, sizeof(name))) {
		struct suggestion suggestion = {.word = name};

		filter->codes[code_named(name)] = true;
		if (text_equal(code_name(code_named(name)), name))
			continue;
		for (size_t i = 0; i < CODE_COUNT; i++)
			suggestion_offer(&suggestion, code_table[i].name);
		return error_set(error, "--code: there is no code '%s'%s%s", name, suggestion.best ? "; try " : "",
				 suggestion.best ? suggestion.best : "");
	}
	return true;
}

static const char *keep_clean(struct report *report, const char *text)
{
	return text ? text_clean(arena_text(&report->arena, text)) : NULL;
}

static bool read_filter(struct report *report, const struct options *options, struct error *error)
{
	report->filter.partition = keep_clean(report, options->value[OPTION_PARTITION]);
	report->filter.code_list = options->value[OPTION_CODE];
	return period_from_options(options, report->now, &report->filter.period, error) &&
	       choose_codes(&report->filter, error);
}

static void find_budget_and_view(struct report *report, const char *policy_path, const struct slurm_nodes *cluster)
{
	struct error error;
	struct policy *policy = policy_load(policy_path, &error);

	if (policy) {
		struct budget_use use = budget_use(policy, SEVERITY_FAIL, cluster);

		report->has_budget = true;
		report->budget = use.limit;
		report->budget_spent = use.spent;
	} else {
		report->budget_problem = keep_clean(report, error.text);
	}
	report->has_view = cluster_view_ask(policy, true, &report->view, &error);
	if (!report->has_view)
		report->view_problem = keep_clean(report, error.text);
	policy_free(policy);
}

/* The node's post knows more of it than the reason does. */
static const struct posted_port *drained_port(struct report *report, const struct slurm_node *node)
{
	const struct view_node *viewed = report->has_view ? view_find_node(&report->view, node->name) : NULL;
	struct posted_port port, posted;

	if (!posted_port_of_reason(node->reason, node->reason_time, &port))
		return NULL;
	if (viewed && posted_port_find(viewed->post.ports, port.label, &posted))
		port = posted;
	return memcpy(arena_new(&report->arena, 1, sizeof(port)), &port, sizeof(port));
}

static void ask_slurm(struct report *report, const char *policy_path)
{
	struct slurm_nodes cluster;
	struct error error;

	report->has_slurm = nodes_ask(NULL, report->filter.partition, &cluster, &error);
	if (!report->has_slurm) {
		report->slurm_problem = keep_clean(report, error.text);
		return;
	}
	find_budget_and_view(report, policy_path, &cluster);
	for (size_t i = 0; i < cluster.count; i++) {
		const struct slurm_node *seen = &cluster.items[i];
		struct report_node *node = report_add_node(report, seen->name);

		node->is_out = !node_is_in_service(seen);
		node->is_selected |= seen->is_in_partition;
		if (node_is_drained_by_us(seen))
			node->drain = (struct node_drain){MAX(seen->reason_time, 1), reason_code(seen->reason),
							  keep_clean(report, seen->reason), seen->has_admins_text,
							  drained_port(report, seen)};
	}
	report->cluster_size = cluster.count;
	free(cluster.items);
}

static bool gather(struct report *report, const struct options *options, struct error *error)
{
	const char *records = options->value[OPTION_RECORDS];
	struct copies copies = {.folder = ""};

	/* The metrics are written every minute, and need no records. */
	if (!options->value[OPTION_METRICS])
		copies_find(options, NULL, &copies);
	if (copies.folder[0])
		records = copies.folder;
	if (copies.problem.text[0])
		report->copies_problem = keep_clean(report, copies.problem.text);
	if (options->value[OPTION_NO_SLURM] && !records)
		return error_set(error, "%s",
				 report->copies_problem ? report->copies_problem : "--no-slurm needs --records");
	if (!options->value[OPTION_NO_SLURM])
		ask_slurm(report, options_policy(options));
	/* The metrics say so themselves, which a stale file would not. */
	if (!report->has_slurm && !records && !options->value[OPTION_METRICS])
		return error_set(error, "%s; with --records, a report needs no Slurm", report->slurm_problem);
	if (records && !report_survey(report, records, error))
		return false;
	report_conclude(report);
	if (report->filter.partition && !report->selected && (report->has_slurm || records))
		return error_set(error, "--partition: no node is known to be in '%.80s'", report->filter.partition);
	return true;
}

static int print(const struct report *report, const struct options *options)
{
	struct output output;

	output_open(&output, options->value[OPTION_OUTPUT]);
	if (options->value[OPTION_JSON])
		report_write_json(report, output.stream);
	else if (options->value[OPTION_HTML])
		report_write_html(report, output.stream);
	else if (options->value[OPTION_METRICS])
		report_write_metrics(report, output.stream);
	else
		report_print_text(report);
	return output_close(&output);
}

int command_report(const struct options *options)
{
	int formats =
		!!options->value[OPTION_JSON] + !!options->value[OPTION_HTML] + !!options->value[OPTION_METRICS];
	struct report report = {.now = time(NULL)};
	struct error error;

	if (formats > 1)
		return complain("give only one of --json, --html and --metrics");
	if (!formats && options->value[OPTION_OUTPUT])
		return complain("--output needs --json, --html or --metrics");

	int status = read_filter(&report, options, &error) && gather(&report, options, &error)
			     ? print(&report, options)
			     : complain("%s", error.text);

	report_free(&report);
	return status;
}
