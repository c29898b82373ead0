#include "admin/cli/json.h"
#include "admin/report/wording.h"
#include "util/units.h"

enum { REPORT_JSON_FORMAT = 1 };

static void add_hours(json_object *object, int64_t seconds)
{
	char text[32];

	TEXT_FORMAT(text, "%.2f", in_hours(seconds));
	json_add_child(object, "node_hours_lost", json_object_new_double_s(in_hours(seconds), text));
}

static void add_budget(json_object *root, const struct report *report)
{
	json_object *budget = json_add_child(
		root, "budget", report->has_slurm && !report->budget_problem ? json_object_new_object() : NULL);

	if (!budget)
		return;
	json_add_count(budget, "limit", report->budget);
	json_add_count(budget, "left", report_budget_left(report));
}

static void add_causes(json_object *root, const struct report *report)
{
	json_object *list = json_add_child(root, "causes", json_object_new_array());

	for (size_t i = 0; i < report->cause_count; i++) {
		const struct report_cause *cause = &report->causes[i];
		json_object *item = json_add_item(list);

		json_add_text(item, "code", code_name(cause->code));
		json_add_count(item, "count", cause->count);
		json_add_text(item, "nodes", cause->nodes);
		json_add_integer(item, "oldest", cause->oldest->drain.since);
		json_add_integer(item, "newest", cause->newest->drain.since);
		json_add_count(item, "together", cause->together);
		json_add_flag(item, "one_cause", cause->is_one_cause);
		json_add_text(item, "remedy", code_remedy(cause->code));

		json_object *drains = json_add_child(item, "drains", json_object_new_array());

		for (size_t j = 0; j < cause->count; j++) {
			json_object *drain = json_add_item(drains);

			json_add_text(drain, "node", cause->members[j]->name);
			json_add_integer(drain, "since", cause->members[j]->drain.since);
			json_add_text(drain, "reason", cause->members[j]->drain.reason);
		}
	}
}

static void add_losses(json_object *records, const struct report *report)
{
	json_object *list = json_add_child(records, "codes", json_object_new_array());

	for (size_t code = 0; code < CODE_PLACES; code++) {
		const struct code_total *total = &report->totals[code];

		if (!total->faults && !total->drains && !total->lost_s)
			continue;

		json_object *item = json_add_item(list);

		json_add_text(item, "code", code_name(code));
		json_add_count(item, "faults", total->faults);
		json_add_count(item, "drains", total->drains);
		add_hours(item, total->lost_s);
	}
}

static void add_concerns(json_object *records, const struct report *report)
{
	json_object *list = json_add_child(records, "not_passing", json_object_new_array());

	for (size_t i = 0; i < report->concern_count; i++) {
		const struct report_concern *concern = &report->concerns[i];
		json_object *item = json_add_item(list);

		json_add_text(item, "verdict", condition_name(concern->condition));
		json_add_text(item, "code", code_name(concern->code));
		json_add_count(item, "count", concern->count);
		json_add_text(item, "nodes", concern->nodes);
	}
}

static void add_offenders(json_object *records, const struct report *report)
{
	json_object *list = json_add_child(records, "offenders", json_object_new_array());

	for (size_t i = 0; i < report->offender_count; i++) {
		const struct report_node *node = report->offenders[i];
		json_object *item = json_add_item(list);

		json_add_text(item, "node", node->name);
		json_add_count(item, "faults", node->faults);
		json_add_count(item, "drains", node->drains);
		add_hours(item, node->lost_s);
		json_add_integer(item, "last_fault", node->last_fault);

		json_object *codes = json_add_child(item, "codes", json_object_new_array());

		for (size_t code = 0; code < CODE_PLACES; code++)
			if (node->fault_codes[code])
				json_object_array_add(codes, json_object_new_string(code_name(code)));
	}
}

static void add_drift(json_object *records, const struct report *report)
{
	json_object *list = json_add_child(records, "drift", json_object_new_array());

	for (size_t i = 0; i < report->version_count; i++) {
		const struct report_version *version = &report->versions[i];
		json_object *item = json_add_item(list);

		json_add_text(item, "part", version->part);
		json_add_text(item, "board_id", version->board_id);
		json_add_text(item, "version", version->version);
		json_add_flag(item, "usual", version->is_usual);
		json_add_count(item, "count", version->count);
		json_add_text(item, "nodes", version->nodes);
	}
}

static void add_outliers(json_object *records, const struct report *report)
{
	json_object *list = json_add_child(records, "outliers", json_object_new_array());

	for (size_t i = 0; i < report->outlier_count; i++) {
		const struct report_outlier *outlier = &report->outliers[i];
		json_object *item = json_add_item(list);

		json_add_text(item, "node", outlier->node->name);
		json_add_text(item, "port", outlier->port->name);
		json_add_integer(item, "kbps", outlier->port->kbps);
		json_add_integer(item, "median_kbps", outlier->median_kbps);
		json_add_integer(item, "time", outlier->port->measured);
	}
}

static json_object *json_of_records(const struct report *report)
{
	json_object *records = json_object_new_object();

	json_add_count(records, "read", report->tally.read);
	json_add_count(records, "skipped", report->tally.skipped);
	json_add_count(records, "repeated", report->repeated);
	json_add_integer(records, "start", report->start);
	json_add_integer(records, "end", report->end);
	json_add_count(records, "checks", report->checks);
	json_add_count(records, "drains", report->drains);
	add_hours(records, report->lost_s);

	json_object *jobs = json_add_child(records, "jobs", json_object_new_object());

	json_add_count(jobs, "affected", report_jobs_affected(report));
	json_add_count(jobs, "stopped", report->jobs[JOB_STOPPED]);
	json_add_count(jobs, "hit", report->jobs[JOB_HIT]);
	json_add_count(jobs, "warned", report->jobs[JOB_WARNED]);
	add_losses(records, report);
	add_concerns(records, report);
	add_offenders(records, report);
	add_drift(records, report);
	add_outliers(records, report);
	return records;
}

void report_write_json(const struct report *report, FILE *out)
{
	json_object *root = json_object_new_object();

	json_add_integer(root, "format", REPORT_JSON_FORMAT);
	json_add_integer(root, "time", report->now);
	json_add_flag(root, "slurm", report->has_slurm);
	json_add_text(root, "note", say_gaps(report).text);
	json_add_count(root, "nodes", report->has_slurm ? report->cluster_size : report->node_count);
	json_add_count(root, "drained", report->drained);
	add_budget(root, report);
	add_causes(root, report);
	json_add_child(root, "records", report->has_records ? json_of_records(report) : NULL);
	json_write(root, out);
}
