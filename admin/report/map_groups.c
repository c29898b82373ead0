#include "admin/report/map_groups.h"

#include <stdlib.h>
#include <string.h>

/* A node has a leaf for each rail, and seldom more than eight rails. */
enum { MOST_SWITCHES = 16 };

struct node_switches {
	struct switch_name items[MOST_SWITCHES];
	size_t count;
};

static void add_switch(struct node_switches *switches, struct switch_name known)
{
	for (size_t i = 0; i < switches->count; i++)
		if (text_equal(switch_key(&switches->items[i]), switch_key(&known)))
			return;
	if (switch_key(&known)[0] && switches->count < MOST_SWITCHES)
		switches->items[switches->count++] = known;
}

static int by_name_and_id(const void *left, const void *right)
{
	const struct switch_name *a = left, *b = right;

	return strverscmp(a->name, b->name) ? strverscmp(a->name, b->name) : strcmp(a->id, b->id);
}

/* Without records, only a node that fails tells its switch, in its post. */
static void add_posted_switches(struct node_switches *switches, const struct report *report,
				const struct report_node *node, struct posted_port ports[MOST_POSTED_PORTS])
{
	const struct view_node *viewed = report->has_view ? view_find_node(&report->view, node->name) : NULL;
	size_t count = viewed ? view_node_ports(viewed, ports) : 0;

	for (size_t i = 0; i < count; i++)
		add_switch(switches,
			   (struct switch_name){ports[i].cable.switch_name, ports[i].cable.switch_id, true});
}

static struct map_place place_of(const struct report *report, const struct report_node *node, struct arena *arena)
{
	char key[MOST_SWITCHES * sizeof(struct switch_text)], title[sizeof(key)];
	struct posted_port ports[MOST_POSTED_PORTS];
	struct node_switches switches = {0};

	for (size_t i = 0; i < node->port_count; i++)
		add_switch(&switches, node->ports[i].cable.end.at);
	if (!switches.count)
		add_posted_switches(&switches, report, node, ports);
	qsort(switches.items, switches.count, sizeof(*switches.items), by_name_and_id);
	key[0] = title[0] = '\0';
	for (size_t i = 0; i < switches.count; i++) {
		TEXT_JOIN(key, "\n", switch_key(&switches.items[i]));
		TEXT_JOIN(title, ", ", switch_show(&switches.items[i]).text);
	}
	return (struct map_place){node, arena_text(arena, key), arena_text(arena, title)};
}

static int by_key_and_node(const void *left, const void *right)
{
	const struct map_place *a = left, *b = right;

	return strcmp(a->key, b->key) ? strcmp(a->key, b->key) : ORDER(a->node, b->node);
}

static int by_title(const void *left, const void *right)
{
	const struct map_group *a = left, *b = right;

	if (!a->title[0] || !b->title[0])
		return ORDER(!a->title[0], !b->title[0]);
	return strverscmp(a->title, b->title) ? strverscmp(a->title, b->title) : ORDER(a->places, b->places);
}

const struct map_group *map_groups_find(const struct report *report, struct arena *arena, size_t *count)
{
	struct map_place *places = arena_new(arena, report->node_count, sizeof(*places));
	struct map_group *groups = arena_new(arena, report->node_count, sizeof(*groups));
	size_t place_count = 0;

	for (size_t i = 0; i < report->node_count; i++)
		if (report->nodes[i].is_selected)
			places[place_count++] = place_of(report, &report->nodes[i], arena);
	qsort(places, place_count, sizeof(*places), by_key_and_node);
	*count = 0;
	for (size_t i = 0; i < place_count; i++) {
		if (i == 0 || !text_equal(places[i].key, places[i - 1].key))
			groups[(*count)++] = (struct map_group){places[i].title, &places[i], 0};
		groups[*count - 1].count++;
	}
	qsort(groups, *count, sizeof(*groups), by_title);
	return groups;
}
