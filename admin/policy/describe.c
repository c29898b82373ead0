/* Writes a fleet's kinds as groups. The outliers are found by judging each node under what was written. */
#include "admin/policy/storage.h"
#include "policy/address.h"
#include "policy/judge.h"
#include "policy/match.h"

/* What a kind's nodes have beside the ports that jobs get. */
struct port_summary {
	struct names all;
	struct names slower, idle_infiniband, link_local, with_functions;
	const char *passed_over;
	char stem[64]; /* with which the names of all that jobs get start */
	bool has_stem, has_functions, has_spares, has_side_ethernet, has_gpus, mtu_was_seen;
	struct storage storage;
};

static void note_name(const struct device_facts *device, struct port_summary *summary)
{
	size_t length = 0;

	if (!summary->has_stem)
		TEXT_COPY(summary->stem, device->name);
	while (summary->stem[length] && summary->stem[length] == device->name[length])
		length++;
	summary->stem[length] = '\0';
	summary->has_stem = true;
	summary->has_functions |= device->kind == DEVICE_VIRTUAL_FUNCTION;
}

static void look_at_port(const struct member *member, const struct port_facts *port, struct port_summary *summary)
{
	const struct gid_facts *gid = &port->link.gid;
	bool is_roce = port_is_active(port) && port->link_layer == LINK_LAYER_ETHERNET && gid->table_known;

	if (profile_takes(&member->profile, port))
		note_name(&port->device, summary);
	if (port->device.kind == DEVICE_MANAGEMENT || profile_takes(&member->profile, port) ||
	    storage_has_port(&summary->storage, port))
		return;
	if (port->link_layer == member->profile.link_layer && port_is_active(port) &&
	    !(is_roce && gid->index == NOT_KNOWN))
		names_add(port->link.rate_mbps < member->profile.rate_mbps ? &summary->slower
									   : &summary->link_local,
			  member->name);
	else if (port->link_layer == member->profile.link_layer)
		summary->has_spares = true;
	else if (port->link_layer == LINK_LAYER_ETHERNET)
		summary->has_side_ethernet = true;
	else if (port->link_layer == LINK_LAYER_INFINIBAND)
		names_add(&summary->idle_infiniband, member->name);
}

static void summarize_ports(const struct fleet *fleet, size_t kind, struct port_summary *summary)
{
	for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++) {
		if (member->kind != kind)
			continue;
		names_add(&summary->all, member->name);
		summary->has_gpus |= member->facts.gpus.count > 0;
		if (!profile_equal(&member->profile, &fleet->kinds[kind].profile))
			continue;
		summary->mtu_was_seen |= member->mtu_was_seen;
		if (member->passed_over) {
			names_add(&summary->with_functions, member->name);
			summary->passed_over = member->passed_over;
		}
		for (size_t i = 0; i < member->facts.port_count; i++)
			look_at_port(member, &member->facts.ports[i], summary);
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
	int same_name = 0;

	plain_name(&fleet->kinds[kind].profile, name, size);
	for (size_t i = 0; i < kind; i++) {
		plain_name(&fleet->kinds[i].profile, other, sizeof(other));
		same_name += text_equal(name, other);
	}
	if (same_name)
		text_append(name, size, "-%d", same_name + 1);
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

static void describe_use(const char *use, const struct mounted *mounted, struct draft *draft)
{
	char comment[96];

	TEXT_FORMAT(comment, "carries %s, which every job needs", mounted->names);
	draft_key(draft, comment, "use: %s", use);
}

static void describe_job_ports(const struct fleet *fleet, size_t kind, const struct port_summary *summary,
			       bool is_first, struct draft *draft)
{
	const struct profile *profile = &fleet->kinds[kind].profile;

	if (profile->rate_mbps != NOT_KNOWN)
		draft_key(draft, "Gb/s, at least", "rate: %g", profile->rate_mbps / 1000.0);
	if (profile->lanes != NOT_KNOWN)
		draft_key(draft, NULL, "width: %dx", profile->lanes);
	describe_mtu(fleet, profile, summary->mtu_was_seen, draft);
	if (profile->subnet)
		draft_key(draft, "any address of this kind; narrow it to the fabric's", "subnet: '%s'",
			  profile->subnet);
	firmware_describe(fleet, kind, is_first, draft);
}

static void describe_rules(const struct fleet *fleet, size_t kind, const struct port_summary *summary,
			   struct draft *draft)
{
	const struct profile *profile = &fleet->kinds[kind].profile;
	const struct storage *storage = &summary->storage;
	int written = 0;

	fputs("    ports:\n", draft->out);
	for (const struct storage_port *at = storage->ports; at < storage->ports + storage->count; at++) {
		fputs("      - match: {name: ", draft->out);
		draft_literal(draft, at->port->device.name);
		fprintf(draft->out, ", port: %d}\n", at->port->number);
		describe_use(at->is_for_jobs ? "both" : "health", &at->mounted, draft);
		if (at->is_for_jobs)
			describe_job_ports(fleet, kind, summary, written++ == 0, draft);
	}
	if (written == 0 || written < profile->count) {
		fprintf(draft->out, "      - match: {link_layer: %s", link_layer_name(profile->link_layer));
		if (summary->has_functions) {
			fputs(", name: ", draft->out);
			draft_prefix(draft, summary->stem);
		}
		fputs(summary->has_functions ? "}   # virtual functions match only by name\n" : "}\n", draft->out);
		if (storage->over_all.names[0])
			describe_use("both", &storage->over_all, draft);
		draft_key(draft, summary->has_spares ? "the other ports may be down" : NULL, "count: %d",
			  profile->count ? profile->count - written : 1);
		describe_job_ports(fleet, kind, summary, written == 0, draft);
	}
	if (summary->has_side_ethernet) {
		fputs("      - match: {link_layer: ethernet}\n", draft->out);
		draft_key(draft, "not for jobs; with health instead, they must work", "use: ignore");
	}
	if (summary->has_gpus)
		fputs("    gpudirect: true\n", draft->out);
	if (profile->prefers_libfabric)
		fputs("    export: [libfabric]\n", draft->out);
}

/* Frees the names. */
static void point_out(struct fleet *fleet, struct names *names, const char *doubt, struct draft *draft)
{
	if (names->count && doubt)
		draft_remark(draft, INDENT_OF_GROUP_KEY, "look at %s: %s", names_fold(names, &fleet->arena), doubt);
	names_free(names);
}

static void describe_kind(struct fleet *fleet, size_t kind, bool names_nodes, struct draft *draft)
{
	bool has_ports = fleet->kinds[kind].profile.has_ports;
	struct port_summary summary = {.storage = storage_plan(fleet, kind)};
	char name[64], functions[512];

	summarize_ports(fleet, kind, &summary);
	name_kind(fleet, kind, name, sizeof(name));
	draft_group(draft, name, names_nodes ? names_fold(&summary.all, &fleet->arena) : NULL);
	point_out(fleet, &summary.all, has_ports ? fleet->kinds[kind].doubt : "no RDMA port was found", draft);
	point_out(fleet, &summary.slower, "slower ports are up too, and count as spares", draft);
	point_out(fleet, &summary.idle_infiniband, "no InfiniBand port is up, so jobs get the others", draft);
	point_out(fleet, &summary.link_local,
		  "ports that lack the others' kind of address are up too, and count as spares", draft);
	TEXT_FORMAT(functions, "jobs don't get the virtual functions %s; a rule must name them for that",
		    summary.passed_over ? summary.passed_over : "");
	point_out(fleet, &summary.with_functions, functions, draft);
	point_out(fleet, &summary.storage.unplaced,
		  has_ports ? "can't tell which rule's ports a file system uses; give that rule use: both or use: "
			      "health"
			    : NULL,
		  draft);
	if (has_ports)
		describe_rules(fleet, kind, &summary, draft);
	else
		fputs("    ports: []\n", draft->out);
	storage_free(&summary.storage);
}

/* NULL if the node passes. */
static const char *worst_finding_of(struct fleet *fleet, const struct policy *policy, const struct member *member)
{
	const struct group *group = &policy->groups.items[member->kind];
	struct severities severities = policy_severities(policy, group, member->name, 0);
	struct judgement judgement;
	char text[640];

	/* The facts were read under no rule's subnet. */
	for (struct port_facts *port = member->facts.ports; port < member->facts.ports + member->facts.port_count;
	     port++) {
		const struct port_rule *rule = match_owner(group, port);

		if (rule && rule->subnet.text && !gid_is_in_subnet(port->link.gid.address, &rule->subnet))
			port->link.gid.index = NOT_KNOWN;
	}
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
	const char **faults = arena_new(&fleet->arena, fleet->count, sizeof(*faults));
	bool is_first = true;

	for (size_t i = 0; i < fleet->count; i++)
		faults[i] = worst_finding_of(fleet, policy, &fleet->members[i]);
	for (size_t i = 0; i < fleet->count; i++) {
		const char *fault = faults[i];
		struct names alike = {0};

		if (!fault)
			continue;
		for (size_t j = i; j < fleet->count; j++) {
			if (faults[j] && text_equal(faults[j], fault)) {
				names_add(&alike, fleet->members[j].name);
				faults[j] = NULL;
			}
		}
		if (is_first)
			fputs("\n# These nodes do not pass. Mend them, or give them a group or a dated "
			      "exception.\n",
			      draft->out);
		is_first = false;
		draft_remark(draft, 0, "outlier %s: %s", names_fold(&alike, &fleet->arena), fault);
		names_free(&alike);
	}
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
