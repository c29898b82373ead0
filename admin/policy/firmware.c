/* Counts the cards of each board and firmware version, and writes the usual versions as a rule. */
#include <stdlib.h>
#include <string.h>

#include "admin/policy/fleet.h"

struct version_count {
	const char *board;
	const char *version; /* empty if the card shows none */
	size_t cards, nodes;
	const struct member *last_node;
};

struct inventory {
	struct version_count *items;
	size_t count;
};

static void count_card(struct inventory *inventory, const struct member *member, const struct device_facts *device)
{
	const char *version = is_plain_version(device->firmware) ? device->firmware : "";
	size_t i = 0;

	while (i < inventory->count && (strcasecmp(inventory->items[i].board, device->board_id) != 0 ||
					!text_equal(inventory->items[i].version, version)))
		i++;
	if (i == inventory->count) {
		inventory->items = memory_grow(inventory->items, inventory->count, sizeof(*inventory->items));
		inventory->items[inventory->count++] =
			(struct version_count){.board = device->board_id, .version = version};
	}
	inventory->items[i].cards++;
	inventory->items[i].nodes += inventory->items[i].last_node != member;
	inventory->items[i].last_node = member;
}

/* A card without a board's name is matched by "*", which must come last. */
static int by_board_then_cards(const void *left, const void *right)
{
	const struct version_count *a = left, *b = right;
	int order = strcasecmp(a->board, b->board);

	if (order)
		return a->board[0] && b->board[0] ? order : -order;
	if (!a->version[0] || !b->version[0])
		return !a->version[0] - !b->version[0];
	if (a->cards != b->cards)
		return a->cards > b->cards ? -1 : 1;
	return strverscmp(b->version, a->version);
}

static size_t end_of_board(const struct inventory *inventory, size_t first)
{
	size_t end = first + 1;

	while (end < inventory->count &&
	       strcasecmp(inventory->items[end].board, inventory->items[first].board) == 0)
		end++;
	return end;
}

/* A second version that is common is an update under way, not a stray node. */
static void describe_board(const struct version_count *versions, size_t count, struct draft *draft)
{
	size_t nodes = 0, allowed = 1, oldest = 0;

	for (size_t i = 0; i < count; i++)
		nodes += versions[i].nodes;
	while (allowed < count && versions[allowed].version[0] && is_common(versions[allowed].nodes, nodes))
		allowed++;
	for (size_t i = 1; i < allowed; i++)
		if (strverscmp(versions[i].version, versions[oldest].version) < 0)
			oldest = i;
	fputs("          ", draft->out);
	if (versions[0].board[0])
		draft_literal(draft, versions[0].board);
	else
		fputs("'*'", draft->out);
	fprintf(draft->out, ": '>=%s'%s\n", versions[oldest].version,
		allowed > 1 ? "   # the oldest that is common" : "");
}

/* Of one kind's nodes, or of all where `kind` is SIZE_MAX. Sorted. */
static struct inventory take_inventory(const struct fleet *fleet, size_t kind)
{
	struct inventory inventory = {0};

	for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++)
		for (size_t i = 0; (kind == SIZE_MAX || member->kind == kind) && i < member->facts.port_count; i++)
			if (profile_takes(&fleet->kinds[member->kind].profile, &member->facts.ports[i]))
				count_card(&inventory, member, &member->facts.ports[i].device);
	if (inventory.count)
		qsort(inventory.items, inventory.count, sizeof(*inventory.items), by_board_then_cards);
	return inventory;
}

/* A small group's own majority may be the fleet's outlier. */
static void compare_with_fleet(const struct fleet *fleet, const struct inventory *own, struct draft *draft)
{
	struct inventory all = take_inventory(fleet, SIZE_MAX);

	for (size_t i = 0; i < own->count; i = end_of_board(own, i)) {
		for (size_t j = 0; j < all.count; j = end_of_board(&all, j)) {
			const struct version_count *here = &own->items[i], *usual = &all.items[j];

			if (strcasecmp(here->board, usual->board) == 0 &&
			    strverscmp(here->version, usual->version) < 0)
				draft_remark(draft, INDENT_OF_RULE_KEY,
					     "look at firmware %s: most such boards in other groups have %s",
					     here->version, usual->version);
		}
	}
	free(all.items);
}

void firmware_describe(const struct fleet *fleet, size_t kind, bool may_remark, struct draft *draft)
{
	struct inventory inventory = take_inventory(fleet, kind);
	bool all_show_one = true;

	if (inventory.count == 0)
		return;
	/* A board that the key leaves out would be unknown for ever. */
	for (size_t first = 0; first < inventory.count; first = end_of_board(&inventory, first))
		all_show_one &= inventory.items[first].version[0] != '\0';
	if (all_show_one) {
		if (may_remark)
			compare_with_fleet(fleet, &inventory, draft);
		draft_key(draft, "by board, at least, so that an update drains nothing", "firmware:");
		for (size_t first = 0; first < inventory.count; first = end_of_board(&inventory, first))
			describe_board(inventory.items + first, end_of_board(&inventory, first) - first, draft);
	}
	free(inventory.items);
}
