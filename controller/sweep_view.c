#include "controller/sweep_view.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "controller/call.h"
#include "controller/nodes.h"
#include "util/child.h"
#include "util/file.h"

enum { ALLOWED_MS = 20000 };

extern slurm_conf_t slurm_conf;

/* The view's nodes, partitions and membership follow it. */
struct answer {
	size_t node_count, partition_count;
	struct error error; /* empty on success */
};

static struct sweep_partition partition_from_slurm(const partition_info_t *info)
{
	uint32_t bars = PART_FLAG_REQ_RESV | (geteuid() == 0 ? PART_FLAG_NO_ROOT : PART_FLAG_ROOT_ONLY);
	struct sweep_partition partition = {
		.is_hidden = info->flags & PART_FLAG_HIDDEN,
		.takes_job = info->state_up == PARTITION_UP && !(info->flags & bars),
		.priority_tier = info->priority_tier,
		.least_nodes = info->min_nodes,
		.most_nodes = info->max_nodes,
		.most_minutes = MAX(info->max_time, 1),
	};

	partition.takes_job &= TEXT_COPY(partition.name, info->name ? info->name : "");
	text_clean(partition.name);
	return partition;
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct sweep_node *)left)->slurm.name,
		      ((const struct sweep_node *)right)->slurm.name);
}

static void list_nodes(const node_info_msg_t *nodes, struct sweep_view *view)
{
	view->nodes = memory_new(nodes->record_count + 1, sizeof(*view->nodes));
	for (uint32_t i = 0; i < nodes->record_count; i++) {
		view->nodes[view->node_count].slurm = node_from_slurm(&nodes->node_array[i]);
		view->node_count += !view->nodes[view->node_count].slurm.is_future;
	}
	qsort(view->nodes, view->node_count, sizeof(*view->nodes), by_name);
}

/* A node's SuspendTime is the longest that its partitions set, or else the cluster's. */
static void place_node(const node_info_t *info, const partition_info_msg_t *partitions, struct sweep_view *view)
{
	const struct sweep_node *node = info->name ? sweep_view_find(view, info->name) : NULL;
	uint32_t suspend_s = NO_VAL;

	if (!node)
		return;

	size_t place = (size_t)(node - view->nodes);

	for (size_t i = 0; info->partitions && i < view->partition_count; i++) {
		uint32_t own_s = partitions->partition_array[i].suspend_time;

		if (!text_list_holds(info->partitions, ',', view->partitions[i].name))
			continue;
		view->membership[i * view->node_count + place] = true;
		if (own_s != NO_VAL)
			suspend_s = suspend_s == NO_VAL ? own_s : MAX(suspend_s, own_s);
	}
	if (suspend_s == NO_VAL)
		suspend_s = slurm_conf.suspend_time;
	if (slurm_conf.suspend_program && info->last_busy && suspend_s < NO_VAL)
		view->nodes[place].suspends_at = info->last_busy + suspend_s;
}

static void fill(node_info_msg_t *nodes, partition_info_msg_t *partitions, struct sweep_view *view)
{
	list_nodes(nodes, view);
	view->partition_count = partitions->record_count;
	view->partitions = memory_new(view->partition_count + 1, sizeof(*view->partitions));
	view->membership = memory_new(view->partition_count * view->node_count + 1, sizeof(*view->membership));
	for (size_t i = 0; i < view->partition_count; i++)
		view->partitions[i] = partition_from_slurm(&partitions->partition_array[i]);
	slurm_populate_node_partitions(nodes, partitions);
	for (uint32_t i = 0; i < nodes->record_count; i++)
		place_node(&nodes->node_array[i], partitions, view);
}

static void load_in_child(void *context, int out)
{
	node_info_msg_t *nodes = NULL;
	struct sweep_view view = {0};
	struct answer answer = {0};

	(void)context;
	slurm_init(NULL);

	partition_info_msg_t *partitions = partitions_load();

	if (partitions && call_succeeded(slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL), "load all nodes"))
		fill(nodes, partitions, &view);
	else
		error_set(&answer.error, "Slurm did not answer: %s", slurm_strerror(errno));
	answer.node_count = view.node_count;
	answer.partition_count = view.partition_count;
	file_write_all(out, &answer, sizeof(answer));
	file_write_all(out, view.nodes, view.node_count * sizeof(*view.nodes));
	file_write_all(out, view.partitions, view.partition_count * sizeof(*view.partitions));
	file_write_all(out, view.membership, view.partition_count * view.node_count * sizeof(*view.membership));
	sweep_view_free(&view);
}

static bool take(struct child *child, const struct answer *answer, struct sweep_view *view)
{
	view->nodes = child_take(child, answer->node_count * sizeof(*view->nodes), 0);
	view->partitions = child_take(child, answer->partition_count * sizeof(*view->partitions), 0);
	view->membership =
		child_take(child, answer->partition_count * answer->node_count * sizeof(*view->membership), 0);
	if (!view->nodes || !view->partitions || !view->membership)
		return false;
	view->node_count = answer->node_count;
	view->partition_count = answer->partition_count;
	return true;
}

bool sweep_view_ask(struct sweep_view *view, struct error *error)
{
	struct child child;
	bool is_loaded = false;
	struct answer *answer = call_in_child(&child, load_in_child, NULL, ALLOWED_MS, sizeof(*answer), error);

	*view = (struct sweep_view){.time = time(NULL)};
	if (answer && answer->error.text[0])
		*error = answer->error;
	else if (answer && !(is_loaded = take(&child, answer, view)))
		error_set(error, "Slurm's answer was cut short");
	free(answer);
	child_free(&child);
	return is_loaded;
}
