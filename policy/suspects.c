#include "policy/suspects.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/switch_name.h"

/* Two intervals of the usual health check, by which all nodes have met a fault that they share. */
enum { TOGETHER_S = 600 };
enum { LEAST_AT_ANY_TIMES = 3 };

#define ALL_PORTS (~0U)

struct lineup {
	struct suspect *items;
	size_t count;
	struct arena *arena;
};

static const char *id_of(struct arena *arena, enum incident_cause cause, const char *detail)
{
	char id[INCIDENT_ID_BYTES];

	TEXT_FORMAT(id, "%s%s%s", incident_cause_names[cause], detail[0] ? ":" : "", detail);
	return arena_text(arena, id);
}

static void add(struct lineup *lineup, struct suspect suspect)
{
	lineup->items = memory_grow(lineup->items, lineup->count, sizeof(suspect));
	lineup->items[lineup->count++] = suspect;
}

/* With the cause that it would have if other nodes were like it, and no switch were known. */
static struct suspect suspect_of(struct view_node *node, struct arena *arena)
{
	bool has_post = post_is_live(&node->post);
	struct reason cause = has_post ? node->post.cause : reason_parse(node->slurm.reason);
	struct suspect suspect = {node, .cause = CAUSE_UNKNOWN,
				  .since = has_post ? node->post.since : node->slurm.reason_time,
				  .ports = ALL_PORTS};
	char detail[sizeof(cause.subject)] = "";

	if (cause.is_from_policy_change || cause.code == CODE_POLICY)
		suspect.cause = CAUSE_POLICY;
	else if (cause.code == CODE_PORT_INIT)
		suspect.cause = CAUSE_SUBNET_MANAGER;
	else if (cause.code == CODE_PORT_DOWN)
		suspect.cause = CAUSE_SWITCH;
	if (cause.code == CODE_POLICY)
		TEXT_COPY(detail, "unusable");
	else if (suspect.cause == CAUSE_SWITCH)
		TEXT_COPY(detail, cause.subject);
	else if (suspect.cause == CAUSE_UNKNOWN)
		reason_code_name(view_node_reason(node), detail, sizeof(detail));
	suspect.id = id_of(arena, suspect.cause, detail);
	return suspect;
}

/* A dead link whose switch is known. */
struct dead_link {
	struct suspect suspect;
	struct switch_name end;
};

struct dead_links {
	struct dead_link *items;
	size_t count;
};

/* Returns the node's ports that are not among them. A post and a reason must spell a switch alike. */
static unsigned take_dead_links(struct view_node *node, struct dead_links *links, struct arena *arena)
{
	struct posted_port ports[MOST_POSTED_PORTS];
	size_t count = view_node_ports(node, ports);
	unsigned rest = ALL_PORTS;

	for (size_t i = 0; i < count; i++) {
		struct cable *cable = &ports[i].cable;

		if (!cable->switch_name[0] && !cable->switch_id[0])
			continue;
		links->items = memory_grow(links->items, links->count, sizeof(*links->items));
		links->items[links->count++] =
			(struct dead_link){{node, NULL, CAUSE_SWITCH, ports[i].since, 1U << i, true},
					   {arena_text(arena, switch_word(cable->switch_name)),
					    arena_text(arena, switch_word(cable->switch_id)), false}};
		rest &= ~(1U << i);
	}
	return rest;
}

static void add_dead_links(struct lineup *lineup, struct dead_links *links)
{
	struct switch_name **ends = memory_new(links->count + 1, sizeof(struct switch_name *));

	for (size_t i = 0; i < links->count; i++)
		ends[i] = &links->items[i].end;
	switch_names_reconcile(ends, links->count);
	for (size_t i = 0; i < links->count; i++) {
		links->items[i].suspect.id = id_of(lineup->arena, CAUSE_SWITCH, switch_key(&links->items[i].end));
		add(lineup, links->items[i].suspect);
	}
	free(ends);
}

static int by_id_and_node(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;
	int order = strcmp(a->id, b->id);

	return order ? order : (a->node > b->node) - (a->node < b->node);
}

static int by_id_and_time(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	if (a->since != b->since && text_equal(a->id, b->id))
		return a->since < b->since ? -1 : 1;
	return by_id_and_node(a, b);
}

/* A node counts once for an id, from its latest fault. */
static void line_up(struct lineup *lineup)
{
	size_t kept = 1;

	qsort(lineup->items, lineup->count, sizeof(*lineup->items), by_id_and_node);
	for (size_t i = 1; i < lineup->count; i++) {
		struct suspect *last = &lineup->items[kept - 1];

		if (by_id_and_node(last, &lineup->items[i]) != 0) {
			lineup->items[kept++] = lineup->items[i];
			continue;
		}
		last->ports |= lineup->items[i].ports;
		last->since = MAX(last->since, lineup->items[i].since);
	}
	lineup->count = kept;
	qsort(lineup->items, lineup->count, sizeof(*lineup->items), by_id_and_time);
}

static bool go_together(const struct suspect *earlier, const struct suspect *later)
{
	return text_equal(earlier->id, later->id) &&
	       (later->cause == CAUSE_SUBNET_MANAGER || later->since - earlier->since <= TOGETHER_S);
}

/*
 * A cable that was dead before its switch failed is not the switch's, and will still be dead after it. Such links
 * may yet share another cause, as when a script takes an interface down on many nodes.
 */
static void set_lone_cables_apart(struct lineup *lineup)
{
	const char *id = id_of(lineup->arena, CAUSE_UNKNOWN, code_table[CODE_PORT_DOWN].name);
	struct suspect *suspects = lineup->items;

	for (size_t first = 0, end; first < lineup->count; first = end) {
		size_t lone = first;

		for (end = first + 1; end < lineup->count && text_equal(suspects[end].id, suspects[first].id);)
			end++;
		while (lone < end && (lone + 1 == end || !go_together(&suspects[lone], &suspects[lone + 1])))
			lone++;
		for (size_t i = first; lone - first < LEAST_AT_ANY_TIMES && i < lone; i++)
			if (suspects[i].knows_switch)
				suspects[i] =
					(struct suspect){suspects[i].node,  id,	  CAUSE_UNKNOWN, suspects[i].since,
							 suspects[i].ports, false};
	}
}

static void set_lone_nodes_apart(struct lineup *lineup)
{
	static const size_t least_nodes[CAUSE_COUNT] = {
		[CAUSE_SWITCH] = 2, [CAUSE_SUBNET_MANAGER] = 2, [CAUSE_POLICY] = 1, [CAUSE_UNKNOWN] = 3};
	struct suspect *suspects = lineup->items;

	for (size_t first = 0, end; first < lineup->count; first = end) {
		for (end = first + 1; end < lineup->count && go_together(&suspects[end - 1], &suspects[end]);)
			end++;

		bool are_too_few =
			!suspects[first].knows_switch && end - first < least_nodes[suspects[first].cause];

		for (size_t i = first; are_too_few && i < end; i++) {
			suspects[i].cause = CAUSE_NODE;
			suspects[i].id = id_of(lineup->arena, CAUSE_NODE, suspects[i].node->slurm.name);
		}
	}
}

struct suspect *suspects_find(struct cluster_view *view, struct arena *arena, size_t *count)
{
	struct lineup lineup = {.arena = arena};
	struct dead_links links = {0};

	for (struct view_node *node = view->nodes; node < view->nodes + view->node_count; node++) {
		if (!view_node_fails(node))
			continue;

		struct suspect suspect = suspect_of(node, arena);

		if (suspect.cause == CAUSE_SWITCH)
			suspect.ports = take_dead_links(node, &links, arena);
		/* The reason is about the first port. */
		if (suspect.ports & 1U)
			add(&lineup, suspect);
	}
	add_dead_links(&lineup, &links);
	free(links.items);
	*count = 0;
	if (!lineup.count)
		return NULL;
	line_up(&lineup);
	set_lone_cables_apart(&lineup);
	line_up(&lineup);
	set_lone_nodes_apart(&lineup);
	line_up(&lineup);

	struct suspect *suspects = arena_new(arena, lineup.count, sizeof(*suspects));

	memcpy(suspects, lineup.items, lineup.count * sizeof(*suspects));
	free(lineup.items);
	*count = lineup.count;
	return suspects;
}
