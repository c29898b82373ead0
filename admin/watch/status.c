/* `fabric-check status`. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/cli/incident_json.h"
#include "admin/cli/table.h"
#include "controller/cluster.h"

enum { MOST_ROWS = 20, MOST_PORTS_OF_AN_INCIDENT = 4, LONGEST_LIST = 60 };

typedef bool node_test(const struct cluster_view *view, const struct view_node *node);

static bool is_drained(const struct cluster_view *view, const struct view_node *node)
{
	(void)view;
	return node_is_drained_by_us(&node->slurm);
}

static bool is_drained_and_passes(const struct cluster_view *view, const struct view_node *node)
{
	return is_drained(view, node) && !view_node_fails(node);
}

static bool fails_in_service(const struct cluster_view *view, const struct view_node *node)
{
	(void)view;
	return view_node_fails(node) && node_is_in_service(&node->slurm);
}

static bool is_unanswered(const struct cluster_view *view, const struct view_node *node)
{
	return post_is_overdue(&node->post, &node->slurm, view->time);
}

static bool is_unchecked(const struct cluster_view *view, const struct view_node *node)
{
	(void)view;
	return view_node_is_unchecked(node);
}

static void add_unchecked(json_object *object, const struct cluster_view *view)
{
	json_object *list = json_add_child(object, "unchecked", json_object_new_array());

	for (const struct view_node *node = view->nodes; node < view->nodes + view->node_count; node++) {
		if (!view_node_is_unchecked(node))
			continue;

		json_object *item = json_add_item(list);

		json_add_text(item, "node", node->slurm.name);
		json_add_text(item, "reason", node->post.reason);
	}
}

static void add_nodes(json_object *object, const char *key, const struct cluster_view *view, node_test *test)
{
	json_object *list = json_add_child(object, key, json_object_new_array());

	for (const struct view_node *node = view->nodes; node < view->nodes + view->node_count; node++) {
		if (!test(view, node))
			continue;

		json_object *item = json_add_item(list);
		bool tells_post = test != is_drained && post_is_live(&node->post);

		json_add_text(item, "node", node->slurm.name);
		json_add_text(item, "reason", tells_post ? node->post.reason : node->slurm.reason);
		json_add_time(item, "since", tells_post ? node->post.since : node->slurm.reason_time);
		json_add_text(item, "incident",
			      node->incident == NOT_KNOWN ? NULL : view->incidents[node->incident].id);

		struct posted_port ports[MOST_POSTED_PORTS];
		size_t port_count = view_node_ports(node, ports);
		json_object *items = json_add_child(item, "ports", json_object_new_array());

		for (size_t i = 0; i < port_count; i++)
			json_add_posted_port(json_add_item(items), &ports[i]);
	}
}

static void add_job(json_object *item, const struct view_job *job)
{
	json_add_integer(item, "job", job->id);
	json_add_flag(item, "held", job->is_held);
	json_add_time(item, "waits_until", job->waits_until);
	json_add_flag(item, "excludes_nodes", job->has_exclusions);
	json_add_text(item, "note", job->why);
}

static void add_budget(json_object *item, const struct view_budget *budget)
{
	json_add_text(item, "group", budget->group);
	json_add_count(item, "powered_nodes", budget->use.powered_nodes);
	json_add_count(item, "limit", budget->use.limit);
	json_add_count(item, "spent", budget->use.spent);
}

static void print_json(const struct cluster_view *view)
{
	json_object *object = json_object_new_object();

	json_add_integer(object, "format", 1);
	json_add_time(object, "time", view->time);
	json_add_text(object, "verdict", verdict_name(view_verdict(view)));
	json_add_count(object, "node_count", view->cluster_size);

	json_object *incidents = json_add_child(object, "incidents", json_object_new_array());

	for (size_t i = 0; i < view->incident_count; i++)
		json_object_array_add(incidents, json_of_incident(&view->incidents[i]));
	add_nodes(object, "drained", view, is_drained);
	add_nodes(object, "failing_in_service", view, fails_in_service);
	add_nodes(object, "unanswered", view, is_unanswered);
	add_unchecked(object, view);
	JSON_ADD_LIST(object, "jobs", view->jobs, view->job_count, add_job);
	JSON_ADD_LIST(object, "budgets", view->budgets, view->budget_count, add_budget);
	json_print(object);
}

static void add_time(struct table *table, int64_t time)
{
	char text[32] = "";
	struct tm local;

	if (time && localtime_r(&(time_t){time}, &local))
		strftime(text, sizeof(text), "%F %R", &local);
	table_add(table, "%s", text);
}

static void print_rows(struct table *table, size_t count)
{
	if (count)
		putchar('\n');
	(count ? table_print : table_free)(table);
	if (count > MOST_ROWS)
		printf("and %zu more; --json has all\n", count - MOST_ROWS);
}

static void print_incidents(const struct cluster_view *view)
{
	struct table table = {.columns = 5};

	table_add_row(&table, (const char *[]){"INCIDENT", "SINCE", "COUNT", "NODES", "LIKELY CAUSE"});
	for (size_t i = 0; i < view->incident_count && i < MOST_ROWS; i++) {
		const struct incident *incident = &view->incidents[i];

		table_add(&table, "%s", incident->id);
		add_time(&table, incident->since);
		table_add(&table, "%zu", incident->node_count);
		table_add(&table, "%.*s%s", LONGEST_LIST, incident->members->nodes,
			  strlen(incident->members->nodes) > LONGEST_LIST ? "..." : "");
		table_add(&table, "%s", incident->summary);
	}
	print_rows(&table, view->incident_count);
}

static void print_nodes(const char *title, const struct cluster_view *view, node_test *test)
{
	const char **names = memory_new(view->node_count + 1, sizeof(*names));
	size_t count = 0;

	for (size_t i = 0; i < view->node_count; i++)
		if (test(view, &view->nodes[i]))
			names[count++] = view->nodes[i].slurm.name;

	char *list = hosts_fold_sorted(names, count);

	if (count)
		printf("%s: %s\n", title, list);
	free(list);
	free(names);
}

static void print_budgets(const struct cluster_view *view)
{
	for (const struct view_budget *budget = view->budgets; budget < view->budgets + view->budget_count;
	     budget++)
		printf("Drain budget%s%s: %zu of %zu spent\n", budget->group[0] ? " of " : "", budget->group,
		       budget->use.spent, budget->use.limit);
}

static void print_jobs(const struct cluster_view *view)
{
	struct table table = {.columns = 4};

	table_add_row(&table, (const char *[]){"JOB", "WAITS UNTIL", "EXCLUDES NODES", "OUR NOTE"});
	for (size_t i = 0; i < view->job_count && i < MOST_ROWS; i++) {
		const struct view_job *job = &view->jobs[i];

		table_add(&table, "%u", job->id);
		if (job->is_held)
			table_add(&table, "released");
		else
			add_time(&table, job->waits_until);
		table_add(&table, "%s", job->has_exclusions ? "yes" : "no");
		table_add(&table, "%s", job->why);
	}
	print_rows(&table, view->job_count);
}

static void print_ports(const struct incident *incident)
{
	struct posted_port ports[MOST_POSTED_PORTS];
	char ticket[TICKET_BYTES];
	size_t shown = 0;

	for (size_t i = 0; i < incident->node_count && shown < MOST_PORTS_OF_AN_INCIDENT; i++) {
		const struct incident_member *member = &incident->members->items[i];
		size_t count = incident_member_ports(member, ports);

		for (size_t j = 0; j < count; j++, shown++) {
			ticket_describe(&ports[j].cable, ticket, sizeof(ticket));
			printf("  %s %s%s%s\n", member->node->slurm.name, ports[j].label, ticket[0] ? ": " : "",
			       ticket);
		}
	}
	if (shown < incident->members->port_count)
		printf("  and %zu more; --json has all\n", incident->members->port_count - shown);
}

static void print_ticket(const struct incident *incident)
{
	const char *remedy = incident_remedy(incident);
	char command[COMMAND_BYTES];

	printf("\n%s%s%s\n", incident->id, remedy ? ": " : "", remedy ? remedy : "");
	print_ports(incident);
	for (size_t i = 0; incident_command(incident, i, command); i++)
		printf("  try on %s: %s\n", incident->members->items->node->slurm.name, command);
}

static void print_text(const struct cluster_view *view, const struct error *policy_error)
{
	struct view_counts counts = view_count(view);

	printf("%s: %zu incident%s; of %zu nodes, %zu failing and %zu drained by us; %zu job%s waiting for us\n",
	       verdict_name(view_verdict(view)), view->incident_count, plural(view->incident_count),
	       view->cluster_size, counts.failing, counts.drained, view->job_count, plural(view->job_count));
	print_incidents(view);
	putchar('\n');
	print_nodes("Jobs run unchecked; run fabric-check doctor there", view, is_unchecked);
	print_nodes("Drained by us", view, is_drained);
	print_nodes("Drained, and passing again", view, is_drained_and_passes);
	print_nodes("Failing, but in service", view, fails_in_service);
	print_nodes("Not answered; is fabric-check watch running?", view, is_unanswered);
	print_budgets(view);
	if (!view->budget_count)
		printf("Drain budget: not known: %s\n", policy_error->text);
	print_jobs(view);
	for (size_t i = 0; i < view->incident_count && i < MOST_ROWS; i++)
		print_ticket(&view->incidents[i]);
}

int command_status(const struct options *options)
{
	struct error policy_error = {""}, error;
	struct policy *policy = policy_load(options_policy(options), &policy_error);
	struct cluster_view view;

	/* A login node may have no policy. */
	if (!policy && options->value[OPTION_POLICY])
		return complain("%s", policy_error.text);

	bool has_view = cluster_view_ask(policy, true, &view, &error);

	policy_free(policy);
	if (!has_view)
		return complain("%s", error.text);
	text_clean(policy_error.text);
	if (options->value[OPTION_JSON])
		print_json(&view);
	else
		print_text(&view, &policy_error);

	enum verdict verdict = view_verdict(&view);

	view_free(&view);
	return (int)verdict;
}
