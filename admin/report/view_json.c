#include "admin/cli/incident_json.h"
#include "admin/report/now.h"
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
	json_object *budget = json_add_child(root, "budget", report->has_budget ? json_object_new_object() : NULL);

	if (!budget)
		return;
	json_add_count(budget, "limit", report->budget);
	json_add_count(budget, "left", report_budget_left(report));
}

static void add_drain(json_object *item, const struct report_node *const *node)
{
	json_add_text(item, "node", (*node)->name);
	json_add_integer(item, "since", (*node)->drain.since);
	json_add_text(item, "reason", (*node)->drain.reason);
	json_add_flag(item, "admins_text", (*node)->drain.has_admins_text);

	json_object *port = json_add_child(item, "port", (*node)->drain.port ? json_object_new_object() : NULL);

	if (port)
		json_add_posted_port(port, (*node)->drain.port);
}

static json_object *add_switch(json_object *object, const struct switch_name *known)
{
	json_add_text(object, "switch", known->name);
	json_add_text(object, "switch_id", known->id);
	return object;
}

static void add_cause_switch(json_object *item, const struct cause_switch *group)
{
	add_switch(item, &group->at);
	json_add_count(item, "count", group->count);
	json_add_text(item, "nodes", group->nodes);
}

static json_object *json_of_end(const struct cable_end *end)
{
	json_object *object = add_switch(json_object_new_object(), &end->at);

	json_add_text(object, "switch_port", end->port);
	return object;
}

static void add_move(json_object *item, const struct report_move *move)
{
	json_add_text(item, "node", move->node->name);
	json_add_text(item, "port", move->port->name);
	json_add_child(item, "from", json_of_end(&move->port->cable.was));
	json_add_child(item, "to", json_of_end(&move->port->cable.end));
	json_add_count(item, "moves", move->port->cable.moves);
	json_add_integer(item, "time", move->port->cable.moved);
}

static void add_stray(json_object *item, const struct report_stray *stray)
{
	json_add_text(item, "node", stray->node->name);
	json_add_text(item, "port", stray->port->name);
	json_add_child(item, "on", json_of_end(&stray->port->cable.end));

	json_object *rack = json_add_child(item, "rack", add_switch(json_object_new_object(), stray->usual));

	json_add_text(rack, "first", stray->rack_first->name);
	json_add_text(rack, "last", stray->rack_last->name);
}

static void add_cause(json_object *item, const struct report_cause *cause)
{
	json_add_text(item, "code", code_name(cause->code));
	json_add_count(item, "count", cause->count);
	json_add_text(item, "nodes", cause->nodes);
	json_add_integer(item, "oldest", cause->oldest->drain.since);
	json_add_integer(item, "newest", cause->newest->drain.since);
	json_add_count(item, "together", cause->together);
	json_add_flag(item, "one_cause", cause->is_one_cause);
	json_add_text(item, "remedy", code_remedy(cause->code));
	JSON_ADD_LIST(item, "drains", cause->members, cause->count, add_drain);
	JSON_ADD_LIST(item, "switches", cause->switches, cause->switch_count, add_cause_switch);

	json_object *commands = json_add_child(item, "commands", json_object_new_array());
	char command[COMMAND_BYTES];

	for (size_t i = 0; cause_command(cause, i, command); i++)
		json_object_array_add(commands, json_object_new_string(command));
}

static void add_loss(json_object *item, const struct code_total *total)
{
	json_add_text(item, "code", code_name(total->code));
	json_add_count(item, "faults", total->faults);
	json_add_count(item, "drains", total->drains);
	add_hours(item, total->lost_s);
}

static void add_concern(json_object *item, const struct report_concern *concern)
{
	json_add_text(item, "verdict",
		      condition_name(concern->condition == CONDITION_OUT_OF_POLICY ? CONDITION_FAIL
										   : concern->condition));
	json_add_text(item, "code", code_name(concern->code));
	json_add_count(item, "count", concern->count);
	json_add_text(item, "nodes", concern->nodes);
	json_add_text(item, "severity", condition_name(concern->condition));
}

static void add_fault(json_object *item, const struct report_fault *fault)
{
	json_add_text(item, "node", fault->node);
	json_add_text(item, "code", code_name(fault->code));
	json_add_text(item, "severity", severity_name(fault->severity));
	json_add_count(item, "times", fault->times);
	json_add_integer(item, "first", fault->first);
	json_add_integer(item, "last", fault->last);
	json_add_flag(item, "cleared", fault->is_cleared);
}

static void add_cost(json_object *object, const struct report_forecast *forecast)
{
	json_add_count(object, "drains", forecast->drains);
	add_hours(object, forecast->lost_s);
	json_add_count(object, "jobs_stopped", forecast->stopped_jobs);
}

static void add_forecast(json_object *item, const struct report_forecast *forecast)
{
	json_add_text(item, "code", code_name(forecast->code));
	add_cost(item, forecast);
	json_add_text(item, "nodes", forecast->nodes);
}

static json_object *json_of_forecast(const struct report *report)
{
	json_object *object = json_object_new_object();

	add_cost(object, &report->forecast);
	json_add_count(object, "most_at_once", report->most_out_at_once);
	JSON_ADD_LIST(object, "codes", report->forecasts, report->forecast_count, add_forecast);
	return object;
}

static void add_gap(json_object *item, const struct report_gap *gap)
{
	static const char *const names[GAP_COUNT] = {"no-records", "failures-cut", "passes-cut", "hidden-jobs",
						     "no-mode"};

	json_add_text(item, "gap", names[gap->gap]);
	json_add_count(item, "count", gap->count);
	json_add_text(item, "nodes", gap->nodes);
	json_add_time(item, "until", gap->until);
}

static void add_offender(json_object *item, const struct report_node *const *offender)
{
	const struct report_node *node = *offender;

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

static void add_version(json_object *item, const struct report_version *version)
{
	json_add_text(item, "part", version->part);
	json_add_text(item, "board_id", version->board_id);
	json_add_text(item, "version", version->version);
	json_add_flag(item, "usual", version->is_usual);
	json_add_count(item, "count", version->count);
	json_add_text(item, "nodes", version->nodes);
}

static void add_outlier(json_object *item, const struct report_outlier *outlier)
{
	json_add_text(item, "node", outlier->node->name);
	json_add_text(item, "port", outlier->port->name);
	json_add_integer(item, "kbps", outlier->port->kbps);
	json_add_integer(item, "median_kbps", outlier->median_kbps);
	json_add_integer(item, "time", outlier->port->measured);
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
	json_add_count(jobs, "warned", report->jobs[JOB_ON_FAILING_NODE] + report->jobs[JOB_WARNED]);
	json_add_count(jobs, "on_failing_node", report->jobs[JOB_ON_FAILING_NODE]);
	JSON_ADD_LIST(records, "gaps", report->gaps, report->gap_count, add_gap);
	JSON_ADD_LIST(records, "faults", report->faults, report->fault_count, add_fault);
	json_add_child(records, "under_enforce", report->has_forecast ? json_of_forecast(report) : NULL);
	JSON_ADD_LIST(records, "codes", report->losses, report->loss_count, add_loss);
	JSON_ADD_LIST(records, "not_passing", report->concerns, report->concern_count, add_concern);
	JSON_ADD_LIST(records, "offenders", report->offenders, report->offender_count, add_offender);
	JSON_ADD_LIST(records, "drift", report->versions, report->version_count, add_version);
	JSON_ADD_LIST(records, "outliers", report->outliers, report->outlier_count, add_outlier);
	JSON_ADD_LIST(records, "moved_cables", report->moves, report->move_count, add_move);
	JSON_ADD_LIST(records, "stray_rails", report->strays, report->stray_count, add_stray);
	return records;
}

void report_write_json(const struct report *report, FILE *out)
{
	json_object *root = json_object_new_object();

	json_add_integer(root, "format", REPORT_JSON_FORMAT);
	json_add_integer(root, "time", report->now);
	json_add_flag(root, "slurm", report->has_slurm);
	json_add_text(root, "note", say_sources(report).text);
	json_add_count(root, "nodes", report->cluster_size);
	json_add_count(root, "drained", report->drained);
	add_budget(root, report);
	JSON_ADD_LIST(root, "causes", report->causes, report->cause_count, add_cause);
	json_add_child(root, "records", report->has_records ? json_of_records(report) : NULL);
	json_add_child(root, "now", now_as_json(report));
	json_write(root, out);
}
