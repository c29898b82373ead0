#include "admin/report/report.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PORTS_OF_A_NODE = 256 };

struct report_node *report_add_node(struct report *report, const char *name)
{
	report->nodes = memory_grow(report->nodes, report->node_count, sizeof(*report->nodes));
	report->nodes[report->node_count] = (struct report_node){.name = arena_text(&report->arena, name),
								 .is_selected = !report->filter.partition,
								 .condition = CONDITION_NO_RECORD};
	return &report->nodes[report->node_count++];
}

static void update_text(char **known, const char *seen)
{
	if (*known && (!seen[0] || text_equal(*known, seen)))
		return;
	free(*known);
	*known = memory_check(strdup(seen));
}

void report_node_update_port(struct report_node *node, const struct record_port *seen, int64_t time)
{
	size_t i = 0;

	while (i < node->port_count && !text_equal(node->ports[i].name, seen->port))
		i++;
	if (i == MOST_PORTS_OF_A_NODE)
		return;
	if (i == node->port_count) {
		node->ports = memory_grow(node->ports, node->port_count++, sizeof(*node->ports));
		node->ports[i] = (struct node_port){.name = memory_check(strdup(seen->port)), .kbps = NOT_KNOWN};
	}
	update_text(&node->ports[i].board_id, seen->board_id);
	update_text(&node->ports[i].firmware, seen->firmware);
	if (seen->kbps != NOT_KNOWN) {
		node->ports[i].kbps = seen->kbps;
		node->ports[i].measured = time;
	}
}

void report_node_update(struct report_node *node, const struct record *record)
{
	update_text(&node->group, record->group);
	update_text(&node->ofed, record->ofed);
	update_text(&node->rdma_core, record->rdma_core);
	for (size_t i = 0; i < record->port_count; i++)
		report_node_update_port(node, &record->ports[i], record->time);
}

void report_node_free(struct report_node *node)
{
	for (size_t i = 0; i < node->port_count; i++) {
		free(node->ports[i].name);
		free(node->ports[i].board_id);
		free(node->ports[i].firmware);
	}
	free(node->ports);
	free(node->group);
	free(node->ofed);
	free(node->rdma_core);
}

size_t report_budget_left(const struct report *report)
{
	return report->budget > report->drained ? report->budget - report->drained : 0;
}

size_t report_jobs_affected(const struct report *report)
{
	return report->jobs[JOB_STOPPED] + report->jobs[JOB_HIT] + report->jobs[JOB_WARNED];
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->node_count; i++)
		report_node_free(&report->nodes[i]);
	free(report->nodes);
	arena_free(&report->arena);
}

size_t code_place(const char *name)
{
	size_t place = 0;

	while (place < CODE_OTHER && !text_equal(code_table[place].name, name))
		place++;
	return place;
}

const char *code_name(size_t place)
{
	return place < CODE_OTHER ? code_table[place].name : "other";
}

const char *code_remedy(size_t place)
{
	return place < CODE_OTHER ? code_table[place].remedy : "Run fabric-check history on the node.";
}

const char *condition_name(enum node_condition condition)
{
	static const char *const names[] = {"drained", "fail", "warn", "unknown", "out", "pass", "no-record"};

	return names[condition];
}
