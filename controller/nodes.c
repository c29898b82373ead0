#include "controller/nodes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "controller/call.h"
#include "util/child.h"
#include "util/file.h"
#include "util/memory.h"

enum { ONE_NODE_MS = 15000, ALL_NODES_MS = 20000 };

struct slurm_node node_from_slurm(const node_info_t *info)
{
	uint32_t base = info->node_state & NODE_STATE_BASE;
	struct reason reason = reason_parse(info->reason);
	struct slurm_node node = {
		.reason_time = info->reason_time,
		.boot_time = info->boot_time,
		.has_our_reason = reason.is_ours,
		.has_admins_text = reason.has_admins_text,
		.is_future = !info->name || base == NODE_STATE_FUTURE,
		.is_busy = base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED ||
			   (info->node_state & NODE_STATE_COMPLETING),
		.is_drained = info->node_state & NODE_STATE_DRAIN,
		.is_down = base == NODE_STATE_DOWN,
		.is_failing = info->node_state & (NODE_STATE_FAIL | NODE_STATE_INVALID_REG),
		.is_unanswering = info->node_state & NODE_STATE_NO_RESPOND,
		.is_rebooting = info->node_state & (NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED),
		.is_powered_down = info->node_state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN),
		.is_powering_up = info->node_state & NODE_STATE_POWERING_UP,
		.is_in_maintenance = info->node_state & NODE_STATE_MAINT,
		.is_reserved = info->node_state & NODE_STATE_RES,
		.is_to_power_down = info->node_state & NODE_STATE_POWER_DOWN,
		.is_planned = info->node_state & NODE_STATE_PLANNED,
	};

	TEXT_COPY(node.name, info->name ? info->name : "");
	TEXT_COPY(node.reason, info->reason ? info->reason : "");
	text_clean(node.name);
	text_clean(node.reason);
	return node;
}

node_info_msg_t *node_load_info(const char *name)
{
	node_info_msg_t *message = NULL;

	call_succeeded(slurm_load_node_single(&message, (char *)name, SHOW_ALL), "load node %s", name);
	return message;
}

partition_info_msg_t *partitions_load(void)
{
	partition_info_msg_t *message = NULL;

	call_succeeded(slurm_load_partitions(0, &message, SHOW_ALL | SHOW_LOCAL), "load the partitions");
	return message;
}

struct slurm_nodes nodes_load(const char *only, const char *partition)
{
	node_info_msg_t *message = only ? node_load_info(only) : NULL;
	struct slurm_nodes nodes = {0};

	if (!only)
		call_succeeded(slurm_load_node(0, &message, SHOW_ALL | SHOW_LOCAL), "load all nodes");

	partition_info_msg_t *partitions = message && partition ? partitions_load() : NULL;

	if (message && (!partition || partitions))
		nodes.items = memory_new(message->record_count + 1, sizeof(*nodes.items));
	if (partitions)
		slurm_populate_node_partitions(message, partitions);
	for (uint32_t i = 0; nodes.items && i < message->record_count; i++) {
		const node_info_t *info = &message->node_array[i];
		struct slurm_node *node = &nodes.items[nodes.count];

		*node = node_from_slurm(info);
		node->is_in_partition =
			partition && info->partitions && text_list_holds(info->partitions, ',', partition);
		nodes.count += !node->is_future;
	}
	slurm_free_partition_info_msg(partitions);
	slurm_free_node_info_msg(message);
	return nodes;
}

static bool update(const char *name, uint32_t state, const char *reason)
{
	update_node_msg_t message;

	slurm_init_update_node_msg(&message);
	message.node_names = (char *)name;
	message.node_state = state;
	message.reason = (char *)reason;
	return call_succeeded(slurm_update_node(&message), "%s node %s", reason ? "drain" : "resume", name);
}

bool node_drain(const char *name, const char *reason)
{
	return update(name, NODE_STATE_DRAIN, reason);
}

/* RESUME only where it is needed: it would also bring back a node that has gone down since it was seen. */
bool node_undrain(const struct slurm_node *seen)
{
	return update(seen->name, seen->is_down ? NODE_RESUME : NODE_STATE_UNDRAIN, NULL);
}

struct question {
	const char *only, *partition;
};

/* The nodes follow it. */
struct answer {
	size_t count;
	struct error error; /* empty on success */
};

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct slurm_node *)left)->name, ((const struct slurm_node *)right)->name);
}

static void load_in_child(void *context, int out)
{
	const struct question *question = context;

	slurm_init(NULL);

	struct slurm_nodes nodes = nodes_load(question->only, question->partition);
	struct answer answer = {.count = nodes.count};

	if (nodes.items)
		qsort(nodes.items, nodes.count, sizeof(*nodes.items), by_name);
	else
		error_set(&answer.error, "Slurm did not answer: %s", slurm_strerror(errno));
	if (file_write_all(out, &answer, sizeof(answer)))
		file_write_all(out, nodes.items, nodes.count * sizeof(*nodes.items));
	free(nodes.items);
}

bool nodes_ask(const char *only, const char *partition, struct slurm_nodes *nodes, struct error *error)
{
	struct child child;
	struct answer *answer = call_in_child(&child, load_in_child, &(struct question){only, partition},
					      only ? ONE_NODE_MS : ALL_NODES_MS, sizeof(*answer), error);

	*nodes = (struct slurm_nodes){0};
	if (answer && answer->error.text[0])
		*error = answer->error;
	else if (answer && (nodes->items = child_take(&child, answer->count * sizeof(*nodes->items), 0)))
		nodes->count = answer->count;
	else if (answer)
		error_set(error, "Slurm's answer was cut short");
	free(answer);
	child_free(&child);
	return nodes->items != NULL;
}

static void lift_in_child(void *context, int out)
{
	const struct slurm_node *seen = context;

	slurm_init(NULL);

	struct slurm_nodes now = nodes_load(seen->name, NULL);
	bool is_lifted = now.count == 1 && node_drain_is_ours_to_lift(now.items) &&
			 now.items->reason_time == seen->reason_time &&
			 text_equal(now.items->reason, seen->reason) && node_undrain(now.items);

	file_write_all(out, &is_lifted, sizeof(is_lifted));
	free(now.items);
}

bool node_lift_drain(const struct slurm_node *seen)
{
	bool is_lifted;

	return child_ask(lift_in_child, seen, ONE_NODE_MS, &is_lifted, sizeof(is_lifted)) && is_lifted;
}
