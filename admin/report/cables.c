#include "admin/report/cables.h"

#include <stdlib.h>
#include <string.h>

#include "policy/names.h"

/* The site's map and the switch itself may spell one place differently, so only ends of one kind are compared. */
static bool has_moved(const struct cable_end *from, const struct record_cable *to)
{
	const struct switch_name seen = {to->switch_name, to->switch_id, false};

	if (!cable_end_is_known(from) || !from->at.id[0] != !seen.id[0])
		return false;
	return !text_equal(switch_key(&from->at), switch_key(&seen)) ||
	       (from->port[0] && to->switch_port[0] && !text_equal(from->port, to->switch_port));
}

static const char *keep(const char *known, const char *seen, struct arena *arena)
{
	return text_equal(known, seen) ? known : arena_text(arena, seen);
}

bool cables_follow(struct node_port *port, const struct record_cable *seen, struct arena *arena)
{
	struct cable_end old = port->cable.end;

	if (!seen->switch_name[0] && !seen->switch_id[0])
		return false;

	bool is_move = has_moved(&old, seen);

	port->cable.end = (struct cable_end){
		{keep(old.at.name, seen->switch_name, arena), keep(old.at.id, seen->switch_id, arena), false},
		keep(old.port, seen->switch_port, arena)};
	if (is_move)
		port->cable.was = old;
	return is_move;
}

void cables_follow_record(struct report *report, struct report_node *node, const struct record *record)
{
	if (record->time >= report->filter.period.until)
		return;
	for (const struct record_port *seen = record->ports; seen < record->ports + record->port_count; seen++) {
		bool names_switch = seen->cable.switch_name[0] || seen->cable.switch_id[0];
		struct node_port *port = names_switch ? report_node_port(node, seen->port, &report->arena) : NULL;

		if (port && cables_follow(port, &seen->cable, &report->arena) &&
		    period_holds(&report->filter.period, record->time)) {
			port->cable.moves++;
			port->cable.moved = record->time;
		}
	}
}

struct switch_text cable_end_show(const struct cable_end *end)
{
	struct switch_text said = switch_show(&end->at);

	if (end->port[0])
		TEXT_APPEND(said.text, " port %s", end->port);
	return said;
}

static int by_key(const void *left, const void *right)
{
	return strcmp(switch_key(*(struct switch_name *const *)left),
		      switch_key(*(struct switch_name *const *)right));
}

static int latest_first(const void *left, const void *right)
{
	const struct report_move *a = left, *b = right;

	if (a->port->cable.moved != b->port->cable.moved)
		return ORDER(b->port->cable.moved, a->port->cable.moved);
	return a->node != b->node ? ORDER(a->node, b->node) : ORDER(a->port, b->port);
}

/* A new switch with the name of one that is gone has not moved its cables. `ends` are all of today's, by key. */
static bool has_new_switch(const struct port_cable *cable, struct switch_name **ends, size_t count)
{
	const struct switch_name *old = &cable->was.at;

	return cable->moves == 1 && old->name[0] && text_equal(old->name, cable->end.at.name) &&
	       text_equal(cable->was.port, cable->end.port) &&
	       !bsearch(&old, ends, count, sizeof(struct switch_name *), by_key);
}

void cables_conclude(struct report *report)
{
	struct report_node *const end = report->nodes + report->node_count;
	size_t port_count = 0, count = 0;

	for (const struct report_node *node = report->nodes; node < end; node++)
		port_count += node->port_count;

	struct switch_name **ends = memory_new(port_count + 1, sizeof(struct switch_name *));

	for (const struct report_node *node = report->nodes; node < end; node++)
		for (size_t i = 0; i < node->port_count; i++)
			if (cable_end_is_known(&node->ports[i].cable.end))
				ends[count++] = &node->ports[i].cable.end.at;
	switch_names_reconcile(ends, count);
	qsort(ends, count, sizeof(struct switch_name *), by_key);
	report->knows_cables = count > 0;
	report->moves = arena_new(&report->arena, count, sizeof(*report->moves));
	for (const struct report_node *node = report->nodes; node < end; node++) {
		for (size_t i = 0; node->is_selected && i < node->port_count; i++) {
			struct port_cable *cable = &node->ports[i].cable;

			if (!cable->moves || has_new_switch(cable, ends, count))
				continue;
			cable->was.at.is_ambiguous = cable->end.at.is_ambiguous;
			report->moves[report->move_count++] = (struct report_move){node, &node->ports[i]};
		}
	}
	qsort(report->moves, report->move_count, sizeof(*report->moves), latest_first);
	free(ends);
}

/* It sorts by its first member. */
struct drained_end {
	struct switch_name at;
	const struct report_node *node;
};

static int by_switch_and_node(const void *left, const void *right)
{
	const struct drained_end *a = left, *b = right;
	int order = strverscmp(switch_key(&a->at), switch_key(&b->at));

	return order ? order : ORDER(a->node, b->node);
}

static int largest_first(const void *left, const void *right)
{
	const struct cause_switch *a = left, *b = right;

	return a->count != b->count ? ORDER(b->count, a->count)
				    : strverscmp(switch_key(&a->at), switch_key(&b->at));
}

/* A reason has the texts as words, so those are compared. */
static size_t list_drained_ends(const struct report_cause *cause, struct drained_end *ends, struct arena *arena)
{
	struct switch_name **list = memory_new(cause->count, sizeof(struct switch_name *));
	size_t count = 0;

	for (size_t i = 0; i < cause->count; i++) {
		const struct posted_port *port = cause->members[i]->drain.port;

		if (!port || (!port->cable.switch_name[0] && !port->cable.switch_id[0]))
			continue;
		ends[count] = (struct drained_end){{switch_word(arena_text(arena, port->cable.switch_name)),
						    switch_word(arena_text(arena, port->cable.switch_id)), false},
						   cause->members[i]};
		list[count] = &ends[count].at;
		count++;
	}
	switch_names_reconcile(list, count);
	free(list);
	return count;
}

void cables_group_cause(struct report_cause *cause, struct arena *arena)
{
	if (!code_concerns_the_cable((enum code)cause->code))
		return;

	struct drained_end *ends = memory_new(cause->count, sizeof(*ends));
	size_t count = list_drained_ends(cause, ends, arena);

	qsort(ends, count, sizeof(*ends), by_switch_and_node);
	cause->switches = arena_new(arena, count, sizeof(*cause->switches));
	for (size_t first = 0, end = 0; first < count; first = end) {
		const struct cable *cable = &ends[first].node->drain.port->cable;
		struct names names = {0};

		while (end < count && text_equal(switch_key(&ends[end].at), switch_key(&ends[first].at)))
			names_add(&names, ends[end++].node->name);
		cause->switches[cause->switch_count++] =
			(struct cause_switch){{cable->switch_name, ends[first].at.id, ends[first].at.is_ambiguous},
					      end - first,
					      names_fold(&names, arena)};
		names_free(&names);
	}
	qsort(cause->switches, cause->switch_count, sizeof(*cause->switches), largest_first);
	free(ends);
}
