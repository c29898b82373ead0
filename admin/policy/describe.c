/* Writes a fleet's kinds as groups. The outliers are found by judging each node under what was written. */
#include <stdlib.h>

#include "admin/policy/firmware.h"
#include "policy/address.h"
#include "policy/judge.h"

/* What a kind's nodes have beside the ports that jobs get. */
struct surroundings {
	struct names all;
	struct names slower, idle_infiniband, link_local;
	bool has_routable, has_spares, has_side_ethernet, mtu_was_seen;
};

static void look_at_port(const struct member *member, const struct port_facts *port, struct surroundings *around)
{
	const struct gid_facts *gid = &port->link.gid;
	bool is_roce = port_is_active(port) && port->link_layer == LINK_LAYER_ETHERNET && gid->table_known;

	if (is_roce && profile_takes(&member->profile, port)) {
		around->has_routable |= !gid_is_link_local(gid->address);
		if (gid_is_link_local(gid->address))
			names_add(&around->link_local, member->name);
	}
	if (port->device.kind == DEVICE_MANAGEMENT || profile_takes(&member->profile, port))
		return;
	if (port->link_layer == member->profile.link_layer && port_is_active(port) &&
	    !(is_roce && gid->index == NOT_KNOWN))
		names_add(&around->slower, member->name);
	else if (port->link_layer == member->profile.link_layer)
		around->has_spares = true;
	else if (port->link_layer == LINK_LAYER_ETHERNET)
		around->has_side_ethernet = true;
	else if (port->link_layer == LINK_LAYER_INFINIBAND)
		names_add(&around->idle_infiniband, member->name);
}

static void look_around(const struct fleet *fleet, size_t kind, struct surroundings *around)
{
	*around = (struct surroundings){0};
	for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++) {
		if (member->kind != kind)
			continue;
		names_add(&around->all, member->name);
		if (!profile_equal(&member->profile, &fleet->kinds[kind].profile))
			continue;
		around->mtu_was_seen |= member->mtu_was_seen;
		for (size_t i = 0; i < member->facts.port_count; i++)
			look_at_port(member, &member->facts.ports[i], around);
	}
}

static void plain_name(const struct profile *profile, char *name, size_t size)
{
	static const char *const fabrics[] = {"rdma", "ib", "eth"};

	text_format(name, size, "%s", profile->has_ports ? fabrics[profile->link_layer] : "no-fabric");
	if (profile->rate_mbps != NOT_KNOWN)
		text_append(name, size, "-%dx%g", profile->count, profile->rate_mbps / 1000.0);
}

static void name_kind(const struct fleet *fleet, size_t kind, char *name, size_t size)
{
	char other[64];
	int namesakes = 0;

	plain_name(&fleet->kinds[kind].profile, name, size);
	for (size_t i = 0; i < kind; i++) {
		plain_name(&fleet->kinds[i].profile, other, sizeof(other));
		namesakes += text_equal(name, other);
	}
	if (namesakes)
		text_append(name, size, "-%d", namesakes + 1);
}

static void describe_mtu(const struct fleet *fleet, const struct profile *profile, bool was_seen,
			 struct draft *draft)
{
	size_t with_ports = 0;

	for (size_t i = 0; i < fleet->kind_count; i++)
		with_ports += fleet->kinds[i].profile.has_ports;
	if (was_seen || with_ports > 1)
		draft_key(draft, was_seen ? "the path MTU that jobs use" : MTU_IS_A_GUESS, "mtu: %d",
			  profile->mtu_bytes);
}

static void describe_rules(const struct fleet *fleet, size_t kind, const struct surroundings *around,
			   struct draft *draft)
{
	const struct profile *profile = &fleet->kinds[kind].profile;

	fprintf(draft->out, "    ports:\n      - match: {link_layer: %s}\n", link_layer_name(profile->link_layer));
	draft_key(draft, around->has_spares ? "the other ports may be down" : NULL, "count: %d",
		  profile->count ? profile->count : 1);
	if (profile->rate_mbps != NOT_KNOWN)
		draft_key(draft, "Gb/s, at least", "rate: %g", profile->rate_mbps / 1000.0);
	if (profile->lanes != NOT_KNOWN)
		draft_key(draft, NULL, "width: %dx", profile->lanes);
	describe_mtu(fleet, profile, around->mtu_was_seen, draft);
	firmware_describe(fleet, kind, draft);
	if (around->has_side_ethernet) {
		fputs("      - match: {link_layer: ethernet}\n", draft->out);
		draft_key(draft, "not for jobs; with health instead, they must work", "use: ignore");
	}
	if (profile->prefers_libfabric)
		fputs("    export: [libfabric]\n", draft->out);
}

static void describe_kind(struct fleet *fleet, size_t kind, bool names_nodes, struct draft *draft)
{
	const char *doubt =
		fleet->kinds[kind].profile.has_ports ? fleet->kinds[kind].doubt : "no RDMA port was found";
	struct surroundings around;
	char name[64];

	look_around(fleet, kind, &around);
	name_kind(fleet, kind, name, sizeof(name));

	const char *nodes = names_fold(&around.all, &fleet->arena);

	draft_group(draft, name, names_nodes ? nodes : NULL);
	if (doubt)
		draft_remark(draft, INDENT_OF_GROUP_KEY, "look at %s: %s", nodes, doubt);
	if (around.slower.count)
		draft_remark(draft, INDENT_OF_GROUP_KEY, "look at %s: slower ports are up too, and count as spares",
			     names_fold(&around.slower, &fleet->arena));
	if (around.idle_infiniband.count)
		draft_remark(draft, INDENT_OF_GROUP_KEY,
			     "look at %s: no InfiniBand port is up, so jobs get the others",
			     names_fold(&around.idle_infiniband, &fleet->arena));
	if (around.link_local.count && around.has_routable)
		draft_remark(draft, INDENT_OF_GROUP_KEY,
			     "look at %s: a port has only a link-local address; a subnet rule would catch that",
			     names_fold(&around.link_local, &fleet->arena));
	if (fleet->kinds[kind].profile.has_ports)
		describe_rules(fleet, kind, &around, draft);
	else
		fputs("    ports: []\n", draft->out);
	names_free(&around.all);
	names_free(&around.slower);
	names_free(&around.link_local);
	names_free(&around.idle_infiniband);
}

/* NULL if the node passes. */
static const char *objection_to(struct fleet *fleet, const struct policy *policy, const struct member *member)
{
	const struct group *group = &policy->groups.items[member->kind];
	struct severities severities = policy_severities(policy, group, member->name, 0);
	struct judgement judgement;
	char text[640];

	judge_node(group, &severities, &member->facts, &judgement);

	const struct finding *worst = findings_worst(&judgement.findings);

	if (worst)
		TEXT_FORMAT(text, "%s: %s", code_table[worst->code].name, worst->message);
	if (judgement.findings.count > 1)
		TEXT_APPEND(text, " (and %zu more)", judgement.findings.count - 1);
	judgement_free(&judgement);
	return worst ? arena_text(&fleet->arena, text) : NULL;
}

static void name_outliers(struct fleet *fleet, const struct policy *policy, struct draft *draft)
{
	const char **objections = memory_new(fleet->count, sizeof(*objections));
	bool is_first = true;

	for (size_t i = 0; i < fleet->count; i++)
		objections[i] = objection_to(fleet, policy, &fleet->members[i]);
	for (size_t i = 0; i < fleet->count; i++) {
		const char *objection = objections[i];
		struct names alike = {0};

		if (!objection)
			continue;
		for (size_t j = i; j < fleet->count; j++) {
			if (objections[j] && text_equal(objections[j], objection)) {
				names_add(&alike, fleet->members[j].name);
				objections[j] = NULL;
			}
		}
		if (is_first)
			fputs("\n# These nodes do not pass. Mend them, or give them a group or a dated "
			      "exception.\n",
			      draft->out);
		is_first = false;
		draft_remark(draft, 0, "outlier %s: %s", names_fold(&alike, &fleet->arena), objection);
		names_free(&alike);
	}
	free(objections);
}

void fleet_describe(struct fleet *fleet, bool names_nodes, struct draft *draft)
{
	for (size_t i = 0; i < fleet->kind_count; i++)
		describe_kind(fleet, i, names_nodes, draft);

	struct policy *policy = draft_load(draft);

	if (policy)
		name_outliers(fleet, policy, draft);
	policy_free(policy);
}
