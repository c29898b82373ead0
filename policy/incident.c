/* Makes an incident of each id that policy/suspects.h has given, and puts it into words. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/suspects.h"
#include "policy/switch_name.h"

const char *const incident_cause_names[] = {"node", "switch", "subnet-manager", "policy", "unknown"};
const char *const incident_event_names[] = {"begins", "grows", "ends"};

size_t incident_member_ports(const struct incident_member *member, struct posted_port ports[MOST_POSTED_PORTS])
{
	size_t count = view_node_ports(member->node, ports), kept = 0;

	for (size_t i = 0; i < count; i++)
		if (member->ports & 1U << i)
			ports[kept++] = ports[i];
	return kept;
}

const char *incident_remedy(const struct incident *incident)
{
	enum code code = code_named(incident->code);

	if (incident->cause == CAUSE_POLICY)
		return "If the policy is wrong, put the old one back.";
	if (incident_names_its_switch(incident))
		return "Check the switch before any cable: its power, its log, and whether these ports are "
		       "disabled.";
	return code == CODE_COUNT ? NULL : code_table[code].remedy;
}

bool incident_command(const struct incident *incident, size_t index, char command[COMMAND_BYTES])
{
	enum code code = code_named(incident->code);
	struct posted_port ports[MOST_POSTED_PORTS];

	if (!incident->members || code == CODE_COUNT)
		return false;

	const struct incident_member *oldest = incident->members->items;
	struct ticket_subject subject = {.node = oldest->node->slurm.name};

	if (incident_member_ports(oldest, ports))
		subject = (struct ticket_subject){subject.node, ports->label, &ports->cable};
	return ticket_command(code, index, &subject, command);
}

/* Adds what `seen` knows of the switch; a post spells it better than a reason. False if it is another, or none. */
static bool is_on_same_switch(struct cable *common, const struct cable *seen, bool is_posted)
{
	struct cable a = *common, b = *seen;

	if (!seen->switch_name[0] && !seen->switch_id[0])
		return false;
	if (seen->switch_name[0] && (is_posted || !common->switch_name[0]))
		TEXT_COPY(common->switch_name, seen->switch_name);
	if (seen->switch_id[0] && (is_posted || !common->switch_id[0]))
		TEXT_COPY(common->switch_id, seen->switch_id);
	if (a.switch_id[0] && b.switch_id[0])
		return text_equal(switch_word(a.switch_id), switch_word(b.switch_id));
	return (!a.switch_name[0] && !a.switch_id[0]) ||
	       text_equal(switch_word(a.switch_name), switch_word(b.switch_name));
}

static const struct incident_members *members_of(const struct suspect *suspects, size_t count, enum code code,
						 struct arena *arena)
{
	struct incident_members *members = arena_new(arena, 1, sizeof(*members) + count * sizeof(*members->items));
	const char **names = memory_new(count, sizeof(*names));
	bool is_one_switch = code_concerns_the_cable(code);
	struct posted_port ports[MOST_POSTED_PORTS];
	struct cable common = {0};

	for (size_t i = 0; i < count; i++) {
		members->items[i] = (struct incident_member){suspects[i].node, suspects[i].ports};
		names[i] = suspects[i].node->slurm.name;

		size_t port_count = incident_member_ports(&members->items[i], ports);

		members->port_count += port_count;
		is_one_switch &= port_count > 0;
		for (size_t j = 0; j < port_count; j++)
			is_one_switch &=
				is_on_same_switch(&common, &ports[j].cable, post_is_live(&suspects[i].node->post));
	}
	is_one_switch |= suspects->knows_switch;
	members->switch_name = is_one_switch ? arena_text(arena, common.switch_name) : "";
	members->switch_id = is_one_switch ? arena_text(arena, common.switch_id) : "";
	members->nodes = hosts_fold_sorted(names, count);
	free(names);
	return members;
}

/* The reason is about the node's first port, and that one may be another incident's. */
static void describe_fault(const struct incident *incident, char *buffer, size_t size)
{
	const struct incident_member *oldest = incident->members->items;
	struct posted_port ports[MOST_POSTED_PORTS];

	if (!(oldest->ports & 1U) && incident_member_ports(oldest, ports))
		text_format(buffer, size, "%s: %s is down", incident->code, ports->label);
	else
		reason_describe(view_node_reason(oldest->node), buffer, size);
}

static void summarize(struct incident *incident)
{
	const struct incident_members *members = incident->members;
	const struct view_node *oldest = members->items->node;
	const char *place = members->switch_name[0] ? members->switch_name : members->switch_id;
	char fault[REASON_BYTES], all_on[sizeof(struct cable)] = "";

	describe_fault(incident, fault, sizeof(fault));
	if (place[0])
		TEXT_FORMAT(all_on, ", %son %s", members->port_count > 1 ? "all " : "", place);

	const char *change = strstr(fault, POLICY_CHANGED);

	if (incident_names_its_switch(incident))
		TEXT_FORMAT(incident->summary, "%zu ports down%s", members->port_count, all_on);
	else if (incident->cause == CAUSE_SWITCH)
		TEXT_FORMAT(incident->summary, "%s lost its link on these nodes together, as when a switch fails",
			    reason_parse(view_node_reason(oldest)).subject);
	else if (incident->cause == CAUSE_SUBNET_MANAGER)
		TEXT_FORMAT(incident->summary, "links are up but not active%s, as when no subnet manager %s",
			    all_on, place[0] ? "reaches it" : "runs");
	else if (incident->cause == CAUSE_POLICY && change)
		TEXT_FORMAT(incident->summary, "%s, and now finds %s", change, incident->code);
	else if (incident->cause == CAUSE_UNKNOWN)
		TEXT_FORMAT(incident->summary, "the same fault began together%s, first on %s: %s", all_on,
			    oldest->slurm.name, fault);
	else
		TEXT_FORMAT(incident->summary, "%s%s", fault, all_on);
}

static enum severity severity_of(const struct view_node *node)
{
	if (post_is_live(&node->post))
		return node->post.severity;

	struct reason cause = reason_parse(node->slurm.reason);

	return cause.code == CODE_COUNT || cause.is_from_policy_change
		       ? SEVERITY_DRAIN
		       : MAX(code_table[cause.code].severity, SEVERITY_DRAIN);
}

static struct incident incident_of(const struct suspect *suspects, size_t count, struct arena *arena)
{
	struct incident incident = {.cause = suspects->cause, .since = suspects->since, .node_count = count};

	TEXT_COPY(incident.id, suspects->id);
	reason_code_name(view_node_reason(suspects->node), incident.code, sizeof(incident.code));
	incident.members = members_of(suspects, count, code_named(incident.code), arena);
	summarize(&incident);
	for (size_t i = 0; i < count; i++) {
		const struct view_node *node = suspects[i].node;

		incident.severity = MAX(incident.severity, severity_of(node));
		incident.in_service += node_is_in_service(&node->slurm);
		incident.drained += node_is_drained_by_us(&node->slurm);
	}
	return incident;
}

struct run {
	const struct suspect *suspects;
	size_t count;
};

static int largest_first(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return a->count == b->count ? strverscmp(a->suspects->id, b->suspects->id) : a->count > b->count ? -1 : 1;
}

void view_find_incidents(struct cluster_view *view)
{
	struct arena scratch = {0};
	size_t count;
	const struct suspect *suspects = suspects_find(view, &scratch, &count);
	struct run *runs = arena_new(&scratch, count, sizeof(*runs));

	for (size_t i = 0; i < count; i++) {
		if (i == 0 || !text_equal(suspects[i].id, suspects[i - 1].id))
			runs[view->incident_count++].suspects = &suspects[i];
		runs[view->incident_count - 1].count++;
	}
	qsort(runs, view->incident_count, sizeof(*runs), largest_first);
	view->incidents = memory_new(view->incident_count + 1, sizeof(*view->incidents));
	for (size_t i = view->incident_count; i-- > 0;) {
		view->incidents[i] = incident_of(runs[i].suspects, runs[i].count, &view->arena);
		for (size_t j = 0; j < runs[i].count; j++)
			runs[i].suspects[j].node->incident = (int)i;
	}
	arena_free(&scratch);
}
