/*
 * Tells a different kind of node from a faulty one. Among nodes with one model of card the commonest profile
 * is right. Another is right too if it has more cards, if it is common, if a family of names (gpu01, gpu02)
 * mostly has it, or if its one node shares neither name nor board with the rest. Any other node is an outlier, and
 * is held to the profile of its like.
 */
#include "admin/policy/fleet.h"

enum { LEAST_COMMON = 8, COMMON_ONE_IN = 10, LEAST_FAMILY = 2 };

/* Members that are alike in all that matters here. */
struct batch {
	const struct member *first;
	size_t size, kind;
};

struct batches {
	struct batch *items;
	size_t count;
};

enum sameness { SAME_MODEL = 1 << 0, SAME_STEM = 1 << 1, SAME_PROFILE = 1 << 2, SAME_IN_ALL = (1 << 3) - 1 };

bool is_common(size_t some, size_t all)
{
	return some >= LEAST_COMMON && some * COMMON_ONE_IN >= all;
}

static bool are_alike(const struct member *a, const struct member *b, unsigned how)
{
	return (!(how & SAME_PROFILE) || profile_equal(&a->profile, &b->profile)) &&
	       (!(how & SAME_MODEL) || text_equal(a->model, b->model)) &&
	       (!(how & SAME_STEM) || text_equal(a->stem, b->stem));
}

static size_t count_alike(const struct batches *all, const struct member *member, unsigned how)
{
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++)
		if (are_alike(all->items[i].first, member, how))
			count += all->items[i].size;
	return count;
}

/* Ports that are up, then ports that are down, then none. */
static int port_state_rank(const struct profile *profile)
{
	return profile->count > 0 ? 2 : profile->has_ports;
}

/* Where the rate is not known, each port counts for one. */
static int64_t capacity(const struct profile *profile)
{
	return (int64_t)profile->count * (profile->rate_mbps == NOT_KNOWN ? 1 : profile->rate_mbps);
}

static bool is_better(const struct profile *a, const struct profile *b)
{
	if (port_state_rank(a) != port_state_rank(b))
		return port_state_rank(a) > port_state_rank(b);
	if (a->link_layer != b->link_layer)
		return b->link_layer == LINK_LAYER_ETHERNET;
	if (capacity(a) != capacity(b))
		return capacity(a) > capacity(b);
	if (!a->subnet != !b->subnet)
		return a->subnet != NULL;
	return a->lanes != b->lanes ? a->lanes > b->lanes : a->mtu_bytes > b->mtu_bytes;
}

/* One with the commonest profile among the member's like. Dead ports get no vote, and a tie goes to the better. */
static const struct member *typical(const struct batches *all, const struct member *member, unsigned how)
{
	const struct member *best = member;
	size_t most = 0;

	for (size_t i = 0; i < all->count; i++) {
		const struct member *other = all->items[i].first;

		if (!are_alike(other, member, how) || (other->profile.has_ports && other->profile.count == 0))
			continue;

		size_t votes = count_alike(all, other, how | SAME_PROFILE);

		if (votes > most || (votes == most && is_better(&other->profile, &best->profile))) {
			best = other;
			most = votes;
		}
	}
	return best;
}

static bool has_more_cards(const struct member *a, const struct member *b)
{
	return a->facts.port_count > b->facts.port_count && a->profile.count > b->profile.count;
}

static bool is_its_own_kind(const struct batches *all, const struct member *member, const struct member *usual)
{
	bool leads_its_family = are_alike(member, typical(all, member, SAME_MODEL | SAME_STEM), SAME_PROFILE) &&
				count_alike(all, member, SAME_IN_ALL) >= LEAST_FAMILY;
	bool is_unrelated = !text_equal(member->board, usual->board) && !text_equal(member->stem, usual->stem) &&
			    count_alike(all, member, SAME_STEM) == 1;

	return member->profile.count > 0 && (leads_its_family || is_unrelated || has_more_cards(member, usual) ||
					     is_common(count_alike(all, member, SAME_MODEL | SAME_PROFILE),
						       count_alike(all, member, SAME_MODEL)));
}

/* The nodes of its family have all that it has, and a better card besides. */
static bool lost_its_card(const struct batches *all, const struct member *member, const struct member *relative)
{
	bool is_less = !member->profile.has_ports || (member->profile.link_layer == LINK_LAYER_ETHERNET &&
						      relative->profile.link_layer != LINK_LAYER_ETHERNET &&
						      relative->facts.port_count > (size_t)relative->profile.count);

	return is_less && member->facts.port_count < relative->facts.port_count &&
	       !is_common(count_alike(all, member, SAME_IN_ALL), count_alike(all, member, SAME_STEM));
}

/* Most nodes of its family are better, and neither its numbers nor others with its card make it a kind. */
static bool falls_short_of_its_family(const struct batches *all, const struct member *member,
				      const struct member *relative)
{
	size_t family = count_alike(all, member, SAME_STEM);

	return is_better(&relative->profile, &member->profile) &&
	       2 * count_alike(all, relative, SAME_STEM | SAME_PROFILE) > family &&
	       !is_common(count_alike(all, member, SAME_STEM | SAME_PROFILE), family) &&
	       (are_alike(member, relative, SAME_MODEL) || count_alike(all, member, SAME_MODEL) == 1);
}

static struct kind kind_for(const struct batches *all, const struct member *member)
{
	const struct member *relative = typical(all, member, SAME_STEM);

	if (lost_its_card(all, member, relative) || falls_short_of_its_family(all, member, relative))
		member = relative;

	const struct member *usual = typical(all, member, SAME_MODEL);

	if (!is_its_own_kind(all, member, usual))
		member = typical(all, member, SAME_MODEL | SAME_STEM);
	if (!is_its_own_kind(all, member, usual))
		member = usual;
	/* No node with this card has a port up, so there is only the name to go by. */
	if (member->profile.has_ports && member->profile.count == 0 && relative->profile.count > 0)
		return (struct kind){relative->profile, NULL};
	return (struct kind){member->profile,
			     is_better(&usual->profile, &member->profile)
				     ? "they have fewer or slower ports than most nodes with this card"
				     : NULL};
}

static struct batch *batch_of(struct batches *all, const struct member *member)
{
	for (struct batch *batch = all->items; batch < all->items + all->count; batch++)
		if (are_alike(batch->first, member, SAME_IN_ALL) &&
		    batch->first->facts.port_count == member->facts.port_count)
			return batch;
	all->items[all->count].first = member;
	return &all->items[all->count++];
}

static size_t add_kind(struct fleet *fleet, struct kind kind)
{
	size_t index = 0;

	while (index < fleet->kind_count && !profile_equal(&fleet->kinds[index].profile, &kind.profile))
		index++;
	if (index == fleet->kind_count)
		fleet->kinds[fleet->kind_count++] = kind;
	return index;
}

void fleet_classify(struct fleet *fleet)
{
	struct batches all = {arena_new(&fleet->arena, fleet->count, sizeof(*all.items)), 0};

	fleet->kinds = arena_new(&fleet->arena, fleet->count, sizeof(*fleet->kinds));
	for (size_t i = 0; i < fleet->count; i++)
		batch_of(&all, &fleet->members[i])->size++;
	for (size_t i = 0; i < all.count; i++)
		all.items[i].kind = add_kind(fleet, kind_for(&all, all.items[i].first));
	for (size_t i = 0; i < fleet->count; i++)
		fleet->members[i].kind = batch_of(&all, &fleet->members[i])->kind;
}
