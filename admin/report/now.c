#include "admin/report/now.h"

#include <stdarg.h>
#include <stdlib.h>

#include "admin/cli/incident_json.h"
#include "admin/report/gauge.h"
#include "policy/names.h"

static size_t budget_left(const struct view_budget *budget)
{
	return budget->use.limit > budget->use.spent ? budget->use.limit - budget->use.spent : 0;
}

static bool fails_in_service(const struct view_node *node)
{
	return view_node_fails(node) && node_is_in_service(&node->slurm);
}

static const char *nodes_where(bool (*test)(const struct view_node *node), const struct cluster_view *view,
			       struct arena *arena)
{
	struct names names = {0};

	for (const struct view_node *node = view->nodes; node < view->nodes + view->node_count; node++)
		if (test(node))
			names_add(&names, node->slurm.name);

	const char *list = names.count ? names_fold(&names, arena) : "";

	names_free(&names);
	return list;
}

static PRINTF_LIKE(3) void say(line_writer *write_line, FILE *out, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *line = memory_format(format, values);
	va_end(values);

	write_line(out, text_clean(line));
	free(line);
}

void now_write_lines(const struct report *report, line_writer *write_line, FILE *out)
{
	const struct cluster_view *view = &report->view;
	struct arena arena = {0};

	if (!report->has_view)
		return;

	struct view_counts counts = view_count(view);

	for (const struct incident *at = view->incidents; at < view->incidents + view->incident_count; at++)
		if (at->cause != CAUSE_NODE)
			say(write_line, out, "Incident %s, since %s: %s", at->id, time_of_day(at->since).text,
			    at->summary);
	if (counts.failing_in_service)
		say(write_line, out, "Failing, but in service: %s", nodes_where(fails_in_service, view, &arena));
	if (counts.unchecked)
		say(write_line, out, "Jobs run unchecked; run fabric-check doctor there: %s",
		    nodes_where(view_node_is_unchecked, view, &arena));
	if (counts.waiting_jobs || counts.held_jobs)
		say(write_line, out, "Jobs that wait for us: %zu, and %zu held; fabric-check status lists them.",
		    counts.waiting_jobs, counts.held_jobs);
	for (size_t i = 1; i < view->budget_count; i++)
		say(write_line, out, "The budget of %s: %zu of %zu left.", view->budgets[i].group,
		    budget_left(&view->budgets[i]), view->budgets[i].use.limit);
	if (counts.unanswered)
		say(write_line, out, "No answer to %zu node%s; is fabric-check watch running?", counts.unanswered,
		    plural(counts.unanswered));
	arena_free(&arena);
}

/* The collector refuses a whole file for one series that it has twice, and groups may share a name. */
static void write_group_budgets(const struct cluster_view *view, bool is_left, struct gauge gauge)
{
	for (size_t i = 1; i < view->budget_count; i++) {
		const struct view_budget *budget = &view->budgets[i];
		char group[sizeof(budget->group) + 32];

		TEXT_COPY(group, budget->group);
		for (size_t j = 1; j < i; j++)
			if (text_equal(view->budgets[j].group, budget->group))
				TEXT_FORMAT(group, "%s (%zu)", budget->group, i);
		GAUGE_SAMPLE(gauge, is_left ? budget_left(budget) : budget->use.limit, "group", text_clean(group));
	}
}

void now_write_metrics(const struct report *report, FILE *out)
{
	const struct cluster_view *view = &report->view;
	size_t incidents[CAUSE_COUNT] = {0}, nodes[CAUSE_COUNT] = {0};

	if (!report->has_view)
		return;

	struct view_counts counts = view_count(view);
	struct gauge gauge = gauge_declare(out, "incidents", "Incidents, by their likely cause.");

	for (const struct incident *at = view->incidents; at < view->incidents + view->incident_count; at++) {
		incidents[at->cause]++;
		nodes[at->cause] += at->node_count;
	}
	for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
		GAUGE_SAMPLE(gauge, incidents[cause], "cause", incident_cause_names[cause]);
	gauge = gauge_declare(out, "incident_nodes", "The nodes in them.");
	for (size_t cause = 0; cause < CAUSE_COUNT; cause++)
		GAUGE_SAMPLE(gauge, nodes[cause], "cause", incident_cause_names[cause]);
	gauge = gauge_declare(out, "switch_down_ports", "Dead links on each switch that has an incident.");
	for (const struct incident *at = view->incidents; at < view->incidents + view->incident_count; at++)
		if (incident_names_its_switch(at))
			GAUGE_SAMPLE(gauge, at->members->port_count, "incident", at->id, "switch",
				     at->members->switch_name);
	gauge_write(out, "failing_in_service_nodes", "Nodes that fail, and still get jobs.",
		    (double)counts.failing_in_service);
	gauge_write(out, "unchecked_nodes", "Nodes that get jobs, but whose plugin or program does not load.",
		    (double)counts.unchecked);
	gauge_write(out, "waiting_jobs", "Jobs that we have delayed.", (double)counts.waiting_jobs);
	gauge_write(out, "held_jobs", "Jobs that we have held.", (double)counts.held_jobs);
	gauge_write(out, "unanswered_posts", "Nodes that have asked watch for a drain, and got no answer.",
		    (double)counts.unanswered);
	write_group_budgets(view, false, gauge_declare(out, "group_budget_nodes", "A group's own drain budget."));
	write_group_budgets(view, true, gauge_declare(out, "group_budget_left_nodes", "What is left of it."));
}

static void add_budget(json_object *item, const struct view_budget *budget)
{
	json_add_text(item, "group", budget->group);
	json_add_count(item, "limit", budget->use.limit);
	json_add_count(item, "left", budget_left(budget));
}

json_object *now_as_json(const struct report *report)
{
	const struct cluster_view *view = &report->view;
	struct arena arena = {0};

	if (!report->has_view)
		return NULL;

	struct view_counts counts = view_count(view);
	json_object *object = json_object_new_object();
	json_object *items = json_add_child(object, "incidents", json_object_new_array());

	for (size_t i = 0; i < view->incident_count; i++)
		json_object_array_add(items, json_of_incident(&view->incidents[i]));
	json_add_text(object, "failing_in_service", nodes_where(fails_in_service, view, &arena));
	json_add_text(object, "unchecked", nodes_where(view_node_is_unchecked, view, &arena));
	json_add_count(object, "waiting_jobs", counts.waiting_jobs);
	json_add_count(object, "held_jobs", counts.held_jobs);
	json_add_count(object, "unanswered_posts", counts.unanswered);
	items = json_add_child(object, "group_budgets", json_object_new_array());
	for (size_t i = 1; i < view->budget_count; i++)
		add_budget(json_add_item(items), &view->budgets[i]);
	arena_free(&arena);
	return object;
}
