#include "admin/report/report.h"

#include <stdlib.h>

struct report_node *report_add_node(struct report *report, const char *name)
{
	report->nodes = memory_grow(report->nodes, report->node_count, sizeof(*report->nodes));
	report->nodes[report->node_count] = (struct report_node){.name = arena_text(&report->arena, name),
								 .is_selected = !report->filter.partition,
								 .condition = CONDITION_NO_RECORD};
	return &report->nodes[report->node_count++];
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
