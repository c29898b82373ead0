/* From one node's ports to what it offers to jobs. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "admin/policy/fleet.h"
#include "policy/adapter.h"
#include "policy/address.h"
#include "util/array.h"

static bool is_candidate(const struct port_facts *port)
{
	bool has_no_address =
		port_is_active(port) && port->link.gid.table_known && port->link.gid.index == NOT_KNOWN;

	return port->device.kind != DEVICE_MANAGEMENT && !has_no_address;
}

/* Beside another fabric, Ethernet is for storage or management. */
static int rank_of(const struct port_facts *port)
{
	return port->link_layer == LINK_LAYER_INFINIBAND ? 3 : port->link_layer == LINK_LAYER_UNKNOWN ? 2 : 1;
}

/* From the least to the most usual for a fabric. */
static const char *const subnets[] = {NULL, "169.254.0.0/16", "::/0", "0.0.0.0/0"};

static size_t address_rank(const struct port_facts *port)
{
	const struct gid_facts *gid = &port->link.gid;

	if (port->link_layer != LINK_LAYER_ETHERNET || !gid->table_known || gid->index == NOT_KNOWN)
		return 0;
	return (gid_is_link_local(gid->address) ? 0U : 2U) + gid_is_ipv4(gid->address);
}

static bool is_outdone(const struct node_facts *facts, const struct port_facts *function)
{
	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		if (port->device.kind == DEVICE_VIRTUAL_FUNCTION || !is_candidate(port) || !port_is_active(port))
			continue;
		if (rank_of(port) != rank_of(function) ? rank_of(port) > rank_of(function)
						       : port->link.rate_mbps >= function->link.rate_mbps &&
								 address_rank(port) >= address_rank(function))
			return true;
	}
	return false;
}

bool keep_serving_functions(struct node_facts *facts)
{
	bool is_any_kept = false;

	for (size_t i = facts->port_count; i-- > 0;) {
		struct port_facts *port = &facts->ports[i];

		if (port->device.kind != DEVICE_VIRTUAL_FUNCTION)
			continue;
		if (is_candidate(port) && port_is_active(port) && !is_outdone(facts, port))
			is_any_kept = true;
		else
			memmove(port, port + 1, (--facts->port_count - i) * sizeof(*port));
	}
	return is_any_kept;
}

static const struct port_facts *best_port(const struct node_facts *facts, bool must_be_active)
{
	const struct port_facts *best = NULL;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++)
		if (is_candidate(port) && (!must_be_active || port_is_active(port)) &&
		    (!best || rank_of(port) > rank_of(best)))
			best = port;
	return best;
}

bool profile_takes(const struct profile *profile, const struct port_facts *port)
{
	return is_candidate(port) && port_is_active(port) && port->link_layer == profile->link_layer &&
	       port->link.rate_mbps >= profile->rate_mbps &&
	       (!profile->subnet || profile->subnet == subnets[address_rank(port)]);
}

static int count_taken(const struct profile *profile, const struct node_facts *facts)
{
	int count = 0;

	for (size_t i = 0; i < facts->port_count; i++)
		count += profile_takes(profile, &facts->ports[i]);
	return count;
}

/* EFA shows one rate whatever its speed, and a software device shows its network card's. */
static bool has_own_rate(const struct port_facts *port)
{
	return port->link_layer != LINK_LAYER_UNKNOWN && port->device.kind != DEVICE_SOFTWARE;
}

/* The rate at which its ports carry most together; of two that are equal, the faster. */
static void choose_rate(struct profile *profile, const struct node_facts *facts)
{
	const struct profile any = *profile;
	int64_t most = 0;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		struct profile trial = any;

		if (!profile_takes(&any, port) || !has_own_rate(port))
			continue;
		trial.rate_mbps = port->link.rate_mbps;

		int64_t total = (int64_t)count_taken(&trial, facts) * trial.rate_mbps;

		if (total > most || (total == most && trial.rate_mbps > profile->rate_mbps)) {
			most = total;
			*profile = trial;
		}
	}
}

/* A port that lacks the kind of address that most have is a spare, or has lost it. */
static void choose_subnet(struct profile *profile, const struct node_facts *facts)
{
	size_t best = 0, counts[COUNT_OF(subnets)] = {0};

	for (size_t i = 0; i < facts->port_count; i++)
		if (profile_takes(profile, &facts->ports[i]))
			counts[address_rank(&facts->ports[i])]++;
	for (size_t rank = 1; rank < COUNT_OF(subnets); rank++)
		if (counts[rank] && counts[rank] >= counts[best])
			best = rank;
	profile->subnet = subnets[best];
}

/* Only an open device shows InfiniBand's MTU. Older cards often run at 2048, and plain Ethernet carries 1024. */
static int likely_mtu_bytes(const struct port_facts *port)
{
	int seen = port_mtu_bytes(port), cap = device_middleware_mtu_bytes(&port->device);

	if (seen != NOT_KNOWN)
		return MIN(MAX(seen, 512), cap);
	if (port->link_layer == LINK_LAYER_ETHERNET)
		return 1024;
	return adapter_of(&port->device)->runs_at_mtu_4096 || port->link_layer == LINK_LAYER_UNKNOWN ? cap : 2048;
}

static void take_port(struct member *member, const struct port_facts *port)
{
	struct profile *profile = &member->profile;
	bool is_first = profile->count++ == 0;

	/* Ethernet's widths are made up from its speed. */
	if (port->link_layer == LINK_LAYER_INFINIBAND && (is_first || port->link.lanes < profile->lanes))
		profile->lanes = port->link.lanes;
	if (is_first || likely_mtu_bytes(port) < profile->mtu_bytes)
		profile->mtu_bytes = likely_mtu_bytes(port);
	member->mtu_was_seen |= port_mtu_bytes(port) != NOT_KNOWN;
	profile->prefers_libfabric |= port->device.is_iwarp || port->link_layer == LINK_LAYER_UNKNOWN ||
				      adapter_of(&port->device)->fi_provider;
}

static void find_profile(struct member *member)
{
	const struct node_facts *facts = &member->facts;
	const struct port_facts *active = best_port(facts, true), *lead = active ? active : best_port(facts, false);

	member->profile = (struct profile){.has_ports = lead != NULL, .rate_mbps = NOT_KNOWN, .lanes = NOT_KNOWN};
	if (!lead)
		return;
	member->profile.link_layer = lead->link_layer;
	member->profile.mtu_bytes = likely_mtu_bytes(lead);
	choose_rate(&member->profile, facts);
	choose_subnet(&member->profile, facts);
	for (size_t i = 0; i < facts->port_count; i++)
		if (profile_takes(&member->profile, &facts->ports[i]))
			take_port(member, &facts->ports[i]);
}

static const char *stem_of(struct arena *arena, const char *name)
{
	char *stem = arena_text(arena, name), *end = stem;

	for (; *name; name++)
		if (!isdigit((unsigned char)*name))
			*end++ = *name;
	*end = '\0';
	return stem;
}

void fleet_add(struct fleet *fleet, const char *name, const struct node_facts *facts, const char *mounts,
	       const char *passed_over)
{
	const struct port_facts *card = best_port(facts, false);
	char model[160] = "";

	if (card)
		TEXT_FORMAT(model, "%s %s %s", link_layer_name(card->link_layer), device_family(&card->device),
			    card->device.hca_type);
	fleet->members = memory_grow(fleet->members, fleet->count, sizeof(*fleet->members));

	struct member *member = &fleet->members[fleet->count++];

	*member = (struct member){.name = text_lower(arena_text(&fleet->arena, name)),
				  .model = arena_text(&fleet->arena, model),
				  .board = card ? card->device.board_id : "",
				  .mounts = mounts,
				  .passed_over = passed_over,
				  .facts = *facts};
	member->stem = stem_of(&fleet->arena, member->name);
	find_profile(member);
}

bool profile_equal(const struct profile *a, const struct profile *b)
{
	return a->has_ports == b->has_ports && a->link_layer == b->link_layer && a->count == b->count &&
	       a->rate_mbps == b->rate_mbps && a->lanes == b->lanes && a->mtu_bytes == b->mtu_bytes &&
	       a->subnet == b->subnet && a->prefers_libfabric == b->prefers_libfabric;
}

void fleet_free(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->count; i++)
		free(fleet->members[i].facts.ports);
	free(fleet->members);
	arena_free(&fleet->arena);
}
