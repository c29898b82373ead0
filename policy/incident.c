/*
 * The likely cause follows from what the nodes have in common. Cables fail one at a time, so links on the same port
 * that went down together point to a switch. A link that is up but not active points to the subnet manager.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/cluster_view.h"

const char *const incident_cause_names[] = {"node", "switch", "subnet-manager", "policy", "unknown"};
const char *const incident_event_names[] = {"begins", "grows", "ends"};

/* Two intervals of the usual health check, by which all nodes have met a fault that they share. */
enum { TOGETHER_S = 600 };

struct suspect {
	struct view_node *node;
	char id[INCIDENT_ID_BYTES];
	enum incident_cause cause;
	int64_t since;
};

static const char *code_and_message(const struct view_node *node)
{
	return strchr(view_node_reason(node), ' ') + 1;
}

static int code_length(const struct view_node *node)
{
	return (int)strcspn(code_and_message(node), " ");
}

/* With the cause that it would have if other nodes were like it. */
static struct suspect suspect_of(struct view_node *node)
{
	bool has_post = post_is_live(&node->post);
	struct reason cause = has_post ? node->post.cause : reason_parse(node->slurm.reason);
	struct suspect suspect = {node, "", CAUSE_UNKNOWN, has_post ? node->post.since : node->slurm.reason_time};

	if (cause.is_from_policy_change || cause.code == CODE_POLICY)
		suspect.cause = CAUSE_POLICY;
	else if (cause.code == CODE_PORT_INIT)
		suspect.cause = CAUSE_SUBNET_MANAGER;
	else if (cause.code == CODE_PORT_DOWN)
		suspect.cause = CAUSE_SWITCH;
	TEXT_COPY(suspect.id, incident_cause_names[suspect.cause]);
	if (cause.code == CODE_POLICY)
		TEXT_APPEND(suspect.id, ":unusable");
	else if (suspect.cause == CAUSE_SWITCH)
		TEXT_APPEND(suspect.id, ":%s", cause.subject);
	else if (suspect.cause == CAUSE_UNKNOWN)
		TEXT_APPEND(suspect.id, ":%.*s", code_length(node), code_and_message(node));
	return suspect;
}

static int by_id_and_time(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;
	int order = strcmp(a->id, b->id);

	if (order || a->since != b->since)
		return order ? order : a->since < b->since ? -1 : 1;
	return strcmp(a->node->slurm.name, b->node->slurm.name);
}

static bool go_together(const struct suspect *earlier, const struct suspect *later)
{
	return text_equal(earlier->id, later->id) &&
	       (later->cause == CAUSE_SUBNET_MANAGER || later->since - earlier->since <= TOGETHER_S);
}

static void set_lone_nodes_apart(struct suspect *suspects, size_t count)
{
	static const size_t least_nodes[CAUSE_COUNT] = {
		[CAUSE_SWITCH] = 2, [CAUSE_SUBNET_MANAGER] = 2, [CAUSE_POLICY] = 1, [CAUSE_UNKNOWN] = 3};

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && go_together(&suspects[end - 1], &suspects[end]);)
			end++;

		bool are_too_few = end - first < least_nodes[suspects[first].cause];

		for (size_t i = first; are_too_few && i < end; i++) {
			suspects[i].cause = CAUSE_NODE;
			TEXT_FORMAT(suspects[i].id, "node:%s", suspects[i].node->slurm.name);
		}
	}
}

static void summarize(const struct view_node *oldest, struct incident *incident)
{
	struct reason cause = reason_parse(view_node_reason(oldest));
	char fault[REASON_BYTES];

	reason_describe(view_node_reason(oldest), fault, sizeof(fault));

	const char *change = strstr(fault, POLICY_CHANGED);

	if (incident->cause == CAUSE_SWITCH)
		TEXT_FORMAT(incident->summary, "%s lost its link on these nodes together, as when a switch fails",
			    cause.subject);
	else if (incident->cause == CAUSE_SUBNET_MANAGER)
		TEXT_COPY(incident->summary, "links are up but not active, as when no subnet manager runs");
	else if (incident->cause == CAUSE_POLICY && change)
		TEXT_FORMAT(incident->summary, "%s, and now finds %s", change, incident->code);
	else if (incident->cause == CAUSE_UNKNOWN)
		TEXT_FORMAT(incident->summary, "the same fault began together, first on %s: %s", oldest->slurm.name,
			    fault);
	else
		TEXT_COPY(incident->summary, fault);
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

static struct incident incident_of(const struct suspect *members, size_t count)
{
	struct incident incident = {.cause = members->cause, .since = members->since, .node_count = count};
	const char **names = memory_new(count, sizeof(*names));

	TEXT_COPY(incident.id, members->id);
	TEXT_FORMAT(incident.code, "%.*s", code_length(members->node), code_and_message(members->node));
	summarize(members->node, &incident);
	for (size_t i = 0; i < count; i++) {
		const struct view_node *node = members[i].node;

		names[i] = node->slurm.name;
		incident.severity = MAX(incident.severity, severity_of(node));
		incident.in_service += node_is_in_service(&node->slurm);
		incident.drained += node_is_drained_by_us(&node->slurm);
	}
	incident.nodes = hosts_fold_sorted(names, count);
	free(names);
	return incident;
}

struct run {
	const struct suspect *members;
	size_t count;
};

static int largest_first(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return a->count == b->count ? strverscmp(a->members->id, b->members->id) : a->count > b->count ? -1 : 1;
}

void view_find_incidents(struct cluster_view *view)
{
	struct suspect *suspects = memory_new(view->node_count + 1, sizeof(*suspects));
	struct run *runs = memory_new(view->node_count + 1, sizeof(*runs));
	size_t count = 0;

	for (size_t i = 0; i < view->node_count; i++)
		if (view_node_fails(&view->nodes[i]))
			suspects[count++] = suspect_of(&view->nodes[i]);
	qsort(suspects, count, sizeof(*suspects), by_id_and_time);
	set_lone_nodes_apart(suspects, count);
	qsort(suspects, count, sizeof(*suspects), by_id_and_time);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || !text_equal(suspects[i].id, suspects[i - 1].id))
			runs[view->incident_count++].members = &suspects[i];
		runs[view->incident_count - 1].count++;
	}
	qsort(runs, view->incident_count, sizeof(*runs), largest_first);
	view->incidents = memory_new(view->incident_count + 1, sizeof(*view->incidents));
	for (size_t i = 0; i < view->incident_count; i++) {
		view->incidents[i] = incident_of(runs[i].members, runs[i].count);
		for (size_t j = 0; j < runs[i].count; j++)
			runs[i].members[j].node->incident = (int)i;
	}
	free(runs);
	free(suspects);
}
