/*
 * Finds rails that are plugged into another leaf than their rack's. Nothing tells us of racks, but sites number
 * their nodes along them. So a series is the nodes of one group whose names differ only in their digits; a row is
 * one rail of a series, in order of name; and a rack is a stretch of a row that goes to one leaf, but for a few
 * strays within it.
 *
 * Each rail has racks of its own, since leaves of different sizes end at different nodes. Where one leaf follows
 * another no port lies within a rack, so a boundary is never a stray. Cabling that alternates between leaves, or
 * follows no order, makes no racks at all.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "admin/report/cables.h"

/* Three of four ports of the stretch go to the leaf, and three of the leaf's four come from the stretch. */
enum { LEAST_ON_LEAF = 3, ON_LEAF_FOR_EACH_OTHER = 3 };
/* More strays than these, side by side or to one other leaf, are taken to be meant. */
enum { MOST_STRAYS_ALIKE = 2 };

struct place {
	const struct report_node *node;
	const struct node_port *port;
	const char *leaf;
	size_t series, row;
	bool is_listed;
};

struct rack {
	const char *leaf;
	size_t series;
	size_t first, last, on_leaf; /* places */
};

struct survey {
	struct report *report;
	struct place *places; /* by row, then by name */
	size_t count;
	struct rack *racks; /* by leaf, then by series */
	size_t rack_count;
};

static int compare_but_for_digits(const char *a, const char *b)
{
	for (;; a++, b++) {
		while (isdigit((unsigned char)*a))
			a++;
		while (isdigit((unsigned char)*b))
			b++;
		if (*a != *b || !*a)
			return ORDER(*a, *b);
	}
}

static int by_series(const struct place *a, const struct place *b)
{
	int order = strcmp(a->node->group, b->node->group);

	return order ? order : compare_but_for_digits(a->node->name, b->node->name);
}

static int by_row(const struct place *a, const struct place *b)
{
	int order = by_series(a, b);

	return order ? order : strcmp(a->port->name, b->port->name);
}

static int by_row_and_name(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	int order = by_row(a, b);

	return order ? order : ORDER(a->node, b->node);
}

static int by_leaf_and_place(const void *left, const void *right)
{
	const struct place *a = *(const struct place *const *)left, *b = *(const struct place *const *)right;
	int order = strcmp(a->leaf, b->leaf);

	return order ? order : ORDER(a, b);
}

static void list_places(struct survey *survey)
{
	const struct report *report = survey->report;

	for (const struct report_node *node = report->nodes; node < report->nodes + report->node_count; node++) {
		for (size_t i = 0; i < node->port_count; i++) {
			const struct cable_end *end = &node->ports[i].cable.end;

			if (!cable_end_is_known(end))
				continue;
			survey->places = memory_grow(survey->places, survey->count, sizeof(*survey->places));
			survey->places[survey->count++] =
				(struct place){node, &node->ports[i], switch_key(&end->at), 0, 0, false};
		}
	}
	if (!survey->count)
		return;
	qsort(survey->places, survey->count, sizeof(*survey->places), by_row_and_name);
	for (struct place *at = survey->places + 1; at < survey->places + survey->count; at++) {
		at->series = at[-1].series + (by_series(at - 1, at) != 0);
		at->row = at[-1].row + (by_row(at - 1, at) != 0);
	}
}

/* The place `steps` away in the same row, or NULL. */
static struct place *along(const struct survey *survey, size_t from, int steps)
{
	size_t index = from + (size_t)steps;

	return index < survey->count && survey->places[index].row == survey->places[from].row
		       ? &survey->places[index]
		       : NULL;
}

/* Whether a stretch's outermost port is itself a stray of the next rack, and two of that rack's lie in between. */
static bool is_next_racks(const struct survey *survey, const struct place *outermost, const struct place *inner)
{
	int outwards = outermost < inner ? -1 : 1;
	const struct place *beyond = along(survey, (size_t)(outermost - survey->places), outwards);

	return (outermost - inner) * outwards > 2 && beyond && text_equal(beyond->leaf, outermost[-outwards].leaf);
}

/* `ports` are all that one row has on one leaf. Its longest stretch may be a rack. */
static void add_rack(struct survey *survey, const struct place *const *ports, size_t count)
{
	struct rack rack = {ports[0]->leaf, ports[0]->series, 0, 0, 0};

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && ports[end] - ports[end - 1] <= MOST_STRAYS_ALIKE + 1;)
			end++;
		if (end - first < LEAST_ON_LEAF)
			continue;

		size_t from = first + is_next_racks(survey, ports[first], ports[first + 1]);
		size_t to = end - is_next_racks(survey, ports[end - 1], ports[end - 2]);

		if (to - from > rack.on_leaf)
			rack = (struct rack){rack.leaf, rack.series, (size_t)(ports[from] - survey->places),
					     (size_t)(ports[to - 1] - survey->places), to - from};
	}

	size_t strays = rack.last - rack.first + 1 - rack.on_leaf, elsewhere = count - rack.on_leaf;

	if (rack.on_leaf >= LEAST_ON_LEAF && rack.on_leaf >= ON_LEAF_FOR_EACH_OTHER * strays &&
	    rack.on_leaf >= ON_LEAF_FOR_EACH_OTHER * elsewhere)
		survey->racks[survey->rack_count++] = rack;
}

static void find_racks(struct survey *survey)
{
	const struct place **sorted = memory_new(survey->count + 1, sizeof(const struct place *));

	for (size_t i = 0; i < survey->count; i++)
		sorted[i] = &survey->places[i];
	qsort(sorted, survey->count, sizeof(const struct place *), by_leaf_and_place);
	survey->racks = memory_new(survey->count / LEAST_ON_LEAF + 1, sizeof(*survey->racks));
	for (size_t first = 0, end = 0; first < survey->count; first = end) {
		while (end < survey->count && sorted[end]->row == sorted[first]->row &&
		       text_equal(sorted[end]->leaf, sorted[first]->leaf))
			end++;
		add_rack(survey, sorted + first, end - first);
	}
	free(sorted);
}

static void add_stray(struct survey *survey, const struct rack *rack, struct place *place)
{
	struct report *report = survey->report;
	const struct place *first = &survey->places[rack->first];

	if (place->is_listed || !place->node->is_selected)
		return;
	place->is_listed = true;
	report->strays[report->stray_count++] = (struct report_stray){
		place->node, place->port, &first->port->cable.end.at, first->node, survey->places[rack->last].node};
}

static void add_strays_within(struct survey *survey, const struct rack *rack)
{
	struct place **others = memory_new(rack->last - rack->first + 1, sizeof(struct place *));
	size_t count = 0;

	for (size_t i = rack->first; i <= rack->last; i++)
		if (!text_equal(survey->places[i].leaf, rack->leaf))
			others[count++] = &survey->places[i];
	qsort(others, count, sizeof(struct place *), by_leaf_and_place);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && text_equal(others[end]->leaf, others[first]->leaf))
			end++;
		for (size_t i = first; end - first <= MOST_STRAYS_ALIKE && i < end; i++)
			add_stray(survey, rack, others[i]);
	}
	free(others);
}

static bool has_rail_on(const struct report_node *node, const char *leaf)
{
	for (size_t i = 0; i < node->port_count; i++)
		if (text_equal(switch_key(&node->ports[i].cable.end.at), leaf))
			return true;
	return false;
}

/* Whether it has other rails, and all of them end in leaves of that node. */
static bool other_rails_go_with(const struct place *place, const struct report_node *node)
{
	size_t count = 0;

	for (size_t i = 0; i < place->node->port_count; i++) {
		const struct node_port *port = &place->node->ports[i];

		if (port == place->port || !cable_end_is_known(&port->cable.end))
			continue;
		if (!has_rail_on(node, switch_key(&port->cable.end.at)))
			return false;
		count++;
	}
	return count > 0;
}

static int place_to_rack(const void *key, const void *item)
{
	const struct place *place = key;
	const struct rack *rack = item;
	int order = strcmp(place->leaf, rack->leaf);

	return order ? order : ORDER(place->series, rack->series);
}

/*
 * The node just past a rack's end belongs to it if its other rails say so. Its rail is a stray if it goes to the
 * leaf of another rack of its series, unless that is simply the next leaf of the row.
 */
static void add_stray_past(struct survey *survey, const struct rack *rack, size_t end, int direction)
{
	struct place *place = along(survey, end, direction);

	if (!place || !other_rails_go_with(place, survey->places[end].node) ||
	    !bsearch(place, survey->racks, survey->rack_count, sizeof(*rack), place_to_rack))
		return;
	for (int steps = 2; steps <= MOST_STRAYS_ALIKE + 2; steps++) {
		const struct place *next = along(survey, end, steps * direction);

		if (next && text_equal(next->leaf, place->leaf))
			return;
	}
	add_stray(survey, rack, place);
}

static int by_node_and_port(const void *left, const void *right)
{
	const struct report_stray *a = left, *b = right;

	return a->node != b->node ? ORDER(a->node, b->node) : strverscmp(a->port->name, b->port->name);
}

void racks_find_strays(struct report *report)
{
	struct survey survey = {.report = report};

	list_places(&survey);
	if (!survey.count)
		return;
	find_racks(&survey);
	report->strays = arena_new(&report->arena, survey.count, sizeof(*report->strays));
	for (const struct rack *rack = survey.racks; rack < survey.racks + survey.rack_count; rack++)
		add_strays_within(&survey, rack);
	for (const struct rack *rack = survey.racks; rack < survey.racks + survey.rack_count; rack++) {
		add_stray_past(&survey, rack, rack->first, -1);
		add_stray_past(&survey, rack, rack->last, 1);
	}
	qsort(report->strays, report->stray_count, sizeof(*report->strays), by_node_and_port);
	free(survey.racks);
	free(survey.places);
}
