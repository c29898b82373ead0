/*
 * Tells a different kind of node from a faulty one. Among nodes with one model of card the commonest profile
 * is right. Another is right too if it has more cards, if it is common, if a family of names (gpu01, gpu02)
 * mostly has it, or if its one node shares neither name nor board with the rest. Any other node is an outlier, and
 * is held to the profile of its like.
 */
#include <stdlib.h>

#include "admin/policy/fleet.h"

enum { LEAST_COMMON = 8, COMMON_ONE_IN = 10, LEAST_FAMILY = 2 };

/* Members that are alike in all that matters here. */
struct batch {
	const struct member *first;
	size_t size;
};

struct census {
	struct batch *batches;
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

static size_t count_alike(const struct census *census, const struct member *member, unsigned how)
{
	size_t count = 0;

	for (size_t i = 0; i < census->count; i++)
		if (are_alike(census->batches[i].first, member, how))
			count += census->batches[i].size;
	return count;
}

/* Ports that are up, then ports that are down, then none. */
static int liveliness(const struct profile *profile)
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
	if (liveliness(a) != liveliness(b))
		return liveliness(a) > liveliness(b);
	if (a->link_layer != b->link_layer)
		return b->link_layer == LINK_LAYER_ETHERNET;
	if (capacity(a) != capacity(b))
		return capacity(a) > capacity(b);
	return a->lanes != b->lanes ? a->lanes > b->lanes : a->mtu_bytes > b->mtu_bytes;
}

/* One with the commonest profile among the member's like. Dead ports get no vote, and a tie goes to the better. */
static const struct member *typical(const struct census *census, const struct member *member, unsigned how)
{
	const struct member *best = member;
	size_t most = 0;

	for (size_t i = 0; i < census->count; i++) {
		const struct member *other = census->batches[i].first;

		if (!are_alike(other, member, how) || (other->profile.has_ports && other->profile.count == 0))
			continue;

		size_t votes = count_alike(census, other, how | SAME_PROFILE);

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

static bool stands_alone(const struct census *census, const struct member *member, const struct member *usual)
{
	bool leads_its_family = are_alike(member, typical(census, member, SAME_MODEL | SAME_STEM), SAME_PROFILE) &&
				count_alike(census, member, SAME_IN_ALL) >= LEAST_FAMILY;
	bool is_a_stranger = !text_equal(member->board, usual->board) && !text_equal(member->stem, usual->stem) &&
			     count_alike(census, member, SAME_STEM) == 1;

	return member->profile.count > 0 && (leads_its_family || is_a_stranger || has_more_cards(member, usual) ||
					     is_common(count_alike(census, member, SAME_MODEL | SAME_PROFILE),
						       count_alike(census, member, SAME_MODEL)));
}

/* Its namesakes have all that it has, and a better card besides. */
static bool lost_its_card(const struct census *census, const struct member *member, const struct member *namesake)
{
	bool is_less = !member->profile.has_ports || (member->profile.link_layer == LINK_LAYER_ETHERNET &&
						      namesake->profile.link_layer != LINK_LAYER_ETHERNET &&
						      namesake->facts.port_count > (size_t)namesake->profile.count);

	return is_less && member->facts.port_count < namesake->facts.port_count &&
	       !is_common(count_alike(census, member, SAME_IN_ALL), count_alike(census, member, SAME_STEM));
}

/* Most of its namesakes are better, and neither its numbers nor others with its card make it a kind. */
static bool falls_short_of_its_family(const struct census *census, const struct member *member,
				      const struct member *namesake)
{
	size_t family = count_alike(census, member, SAME_STEM);

	return is_better(&namesake->profile, &member->profile) &&
	       2 * count_alike(census, namesake, SAME_STEM | SAME_PROFILE) > family &&
	       !is_common(count_alike(census, member, SAME_STEM | SAME_PROFILE), family) &&
	       (are_alike(member, namesake, SAME_MODEL) || count_alike(census, member, SAME_MODEL) == 1);
}

static struct kind kind_for(const struct census *census, const struct member *member)
{
	const struct member *namesake = typical(census, member, SAME_STEM);

	if (lost_its_card(census, member, namesake) || falls_short_of_its_family(census, member, namesake))
		member = namesake;

	const struct member *usual = typical(census, member, SAME_MODEL);

	if (!stands_alone(census, member, usual))
		member = typical(census, member, SAME_MODEL | SAME_STEM);
	if (!stands_alone(census, member, usual))
		member = usual;
	/* No node with this card has a port up, so there is only the name to go by. */
	if (member->profile.has_ports && member->profile.count == 0 && namesake->profile.count > 0)
		return (struct kind){namesake->profile, NULL};
	return (struct kind){member->profile,
			     is_better(&usual->profile, &member->profile)
				     ? "they have fewer or slower ports than most nodes with this card"
				     : NULL};
}

static size_t batch_of(struct census *census, const struct member *member)
{
	size_t index = 0;

	while (index < census->count &&
	       !(are_alike(census->batches[index].first, member, SAME_IN_ALL) &&
		 census->batches[index].first->facts.port_count == member->facts.port_count))
		index++;
	if (index == census->count)
		census->batches[census->count++].first = member;
	census->batches[index].size++;
	return index;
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
	struct census census = {memory_new(fleet->count, sizeof(*census.batches)), 0};
	size_t *batches = memory_new(fleet->count, sizeof(size_t)),
	       *kinds = memory_new(fleet->count, sizeof(size_t));

	fleet->kinds = memory_new(fleet->count, sizeof(*fleet->kinds));
	for (size_t i = 0; i < fleet->count; i++)
		batches[i] = batch_of(&census, &fleet->members[i]);
	for (size_t i = 0; i < fleet->count; i++) {
		if (census.batches[batches[i]].first == &fleet->members[i])
			kinds[batches[i]] = add_kind(fleet, kind_for(&census, &fleet->members[i]));
		fleet->members[i].kind = kinds[batches[i]];
	}
	free(kinds);
	free(batches);
	free(census.batches);
}
