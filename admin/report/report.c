#include "admin/report/report.h"

#include <stdlib.h>

enum { MOST_PORTS_OF_A_NODE = 256 };

struct report_node report_node_new(const char *name)
{
	return (struct report_node){.name = name,
				    .condition = CONDITION_NO_RECORD,
				    .group = "",
				    .ofed = "",
				    .rdma_core = "",
				    .mode = "",
				    .policy = ""};
}

struct report_node *report_add_node(struct report *report, const char *name)
{
	report->nodes = memory_grow(report->nodes, report->node_count, sizeof(*report->nodes));
	report->nodes[report->node_count] = report_node_new(arena_text(&report->arena, name));
	report->nodes[report->node_count].is_selected = !report->filter.partition;
	return &report->nodes[report->node_count++];
}

struct node_port *report_node_port(struct report_node *node, const char *name, struct arena *arena)
{
	static const struct cable_end nowhere = {{"", "", false}, ""};

	for (size_t i = 0; i < node->port_count; i++)
		if (text_equal(node->ports[i].name, name))
			return &node->ports[i];
	if (node->port_count == MOST_PORTS_OF_A_NODE)
		return NULL;
	node->ports = memory_grow(node->ports, node->port_count, sizeof(*node->ports));
	node->ports[node->port_count] =
		(struct node_port){arena_text(arena, name), "", "", NOT_KNOWN, 0, {nowhere, nowhere, 0, 0}};
	return &node->ports[node->port_count++];
}

static void update_text(const char **known, const char *seen, struct arena *arena)
{
	if (seen[0] && !text_equal(*known, seen))
		*known = arena_text(arena, seen);
}

void report_node_update(struct report_node *node, const struct record *record, struct arena *arena)
{
	update_text(&node->group, record->group, arena);
	update_text(&node->ofed, record->ofed, arena);
	update_text(&node->rdma_core, record->rdma_core, arena);
	update_text(&node->mode, record->mode, arena);
	update_text(&node->policy, record->policy, arena);
	for (const struct record_port *seen = record->ports; seen < record->ports + record->port_count; seen++) {
		struct node_port *port = report_node_port(node, seen->port, arena);

		if (!port)
			continue;
		update_text(&port->board_id, seen->board_id, arena);
		update_text(&port->firmware, seen->firmware, arena);
		if (seen->kbps != NOT_KNOWN) {
			port->kbps = seen->kbps;
			port->measured = record->time;
		}
	}
}

bool report_wants(const struct report *report, const struct report_node *node, size_t code, int64_t time)
{
	return node->is_selected && report->filter.codes[code] && period_holds(&report->filter.period, time);
}

bool report_wants_job_of(const struct report *report, const struct record *record)
{
	return !report->filter.partition || !record->partition[0] ||
	       text_equal(record->partition, report->filter.partition);
}

size_t report_budget_left(const struct report *report)
{
	return report->budget > report->budget_spent ? report->budget - report->budget_spent : 0;
}

size_t report_jobs_affected(const struct report *report)
{
	return report->jobs[JOB_STOPPED] + report->jobs[JOB_HIT] + report->jobs[JOB_ON_FAILING_NODE] +
	       report->jobs[JOB_WARNED];
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->node_count; i++)
		free(report->nodes[i].ports);
	free(report->nodes);
	if (report->has_view)
		view_free(&report->view);
	free(report->faults);
	arena_free(&report->arena);
}

const char *code_name(size_t place)
{
	return place < CODE_OTHER ? code_table[place].name : "other";
}

const char *code_remedy(size_t place)
{
	return place < CODE_OTHER ? code_table[place].remedy : "Run fabric-check history on the node.";
}

bool cause_command(const struct report_cause *cause, size_t index, char command[COMMAND_BYTES])
{
	const struct posted_port *port = cause->oldest->drain.port;
	struct ticket_subject subject = {cause->oldest->name, port ? port->label : NULL,
					 port ? &port->cable : NULL};

	return cause->code < CODE_OTHER && ticket_command((enum code)cause->code, index, &subject, command);
}

const char *condition_name(enum node_condition condition)
{
	static const char *const names[] = {"drained", "fail", "drain", "warn",
					    "unknown", "out",  "pass",	"no-record"};

	return names[condition];
}
