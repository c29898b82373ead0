#include "admin/policy/firmware.h"

#include <stdlib.h>
#include <string.h>

struct vote {
	char board[sizeof(((struct device_facts *)0)->board_id)];
	const char *version; /* NULL if the card shows none */
	size_t cards, nodes;
	const struct member *last_voter;
};

struct poll {
	struct vote *votes;
	size_t count;
};

static void cast(struct poll *poll, const struct member *voter, const struct device_facts *device)
{
	struct vote vote = {.version = is_plain_version(device->firmware) ? device->firmware : NULL,
			    .cards = 1,
			    .nodes = 1,
			    .last_voter = voter};

	TEXT_COPY(vote.board, device->board_id);
	for (struct vote *same = poll->votes; same < poll->votes + poll->count; same++) {
		if (strcasecmp(same->board, vote.board) == 0 &&
		    (same->version && vote.version ? text_equal(same->version, vote.version)
						   : same->version == vote.version)) {
			same->cards++;
			same->nodes += same->last_voter != voter;
			same->last_voter = voter;
			return;
		}
	}
	poll->votes = memory_grow(poll->votes, poll->count, sizeof(*poll->votes));
	poll->votes[poll->count++] = vote;
}

/* A card without a board's name is matched by "*", which must come last. */
static int by_board_then_votes(const void *left, const void *right)
{
	const struct vote *a = left, *b = right;
	int order = strcasecmp(a->board, b->board);

	if (order)
		return a->board[0] && b->board[0] ? order : -order;
	if (!a->version || !b->version)
		return !a->version - !b->version;
	if (a->cards != b->cards)
		return a->cards > b->cards ? -1 : 1;
	return strverscmp(b->version, a->version);
}

static size_t end_of_board(const struct poll *poll, size_t first)
{
	size_t end = first + 1;

	while (end < poll->count && strcasecmp(poll->votes[end].board, poll->votes[first].board) == 0)
		end++;
	return end;
}

/* A second version that is common is an update under way, not a stray node. */
static void describe_board(const struct vote *votes, size_t count, struct draft *draft)
{
	size_t nodes = 0, allowed = 1;

	for (size_t i = 0; i < count; i++)
		nodes += votes[i].nodes;
	while (allowed < count && votes[allowed].version && is_common(votes[allowed].nodes, nodes))
		allowed++;
	fputs("          ", draft->out);
	if (votes[0].board[0])
		draft_literal(draft, votes[0].board);
	else
		fputs("'*'", draft->out);
	fputs(allowed > 1 ? ": [" : ": ", draft->out);
	for (size_t i = 0; i < allowed; i++)
		fprintf(draft->out, "%s'%s'", i ? ", " : "", votes[i].version);
	fputs(allowed > 1 ? "]   # each of these is common\n" : "\n", draft->out);
}

/* Of one kind's nodes, or of all where `kind` is SIZE_MAX. Sorted. */
static struct poll take_poll(const struct fleet *fleet, size_t kind)
{
	struct poll poll = {0};

	for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++)
		for (size_t i = 0; (kind == SIZE_MAX || member->kind == kind) && i < member->facts.port_count; i++)
			if (profile_takes(&fleet->kinds[member->kind].profile, &member->facts.ports[i]))
				cast(&poll, member, &member->facts.ports[i].device);
	if (poll.count)
		qsort(poll.votes, poll.count, sizeof(*poll.votes), by_board_then_votes);
	return poll;
}

/* A small group's own majority may be the fleet's outlier. */
static void compare_with_fleet(const struct fleet *fleet, const struct poll *own, struct draft *draft)
{
	struct poll all = take_poll(fleet, SIZE_MAX);

	for (size_t i = 0; i < own->count; i = end_of_board(own, i)) {
		for (size_t j = 0; j < all.count; j = end_of_board(&all, j)) {
			const struct vote *here = &own->votes[i], *usual = &all.votes[j];

			if (strcasecmp(here->board, usual->board) == 0 && usual->version &&
			    strverscmp(here->version, usual->version) < 0)
				draft_remark(draft, INDENT_OF_RULE_KEY,
					     "look at firmware %s: most such boards in other groups have %s",
					     here->version, usual->version);
		}
	}
	free(all.votes);
}

void firmware_describe(const struct fleet *fleet, size_t kind, struct draft *draft)
{
	struct poll poll = take_poll(fleet, kind);
	bool all_show_one = true;

	if (poll.count == 0)
		return;
	/* A board that the key leaves out would be unknown for ever. */
	for (size_t first = 0; first < poll.count; first = end_of_board(&poll, first))
		all_show_one &= poll.votes[first].version != NULL;
	if (all_show_one) {
		compare_with_fleet(fleet, &poll, draft);
		draft_key(draft, "by board, exactly; '>=VERSION' would let newer cards in", "firmware:");
		for (size_t first = 0; first < poll.count; first = end_of_board(&poll, first))
			describe_board(poll.votes + first, end_of_board(&poll, first) - first, draft);
	}
	free(poll.votes);
}
