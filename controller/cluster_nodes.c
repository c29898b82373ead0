#include "controller/cluster_nodes.h"

#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>

#include "policy/response.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { DEADLINE_MS = 20000 };

/* Follows the nodes, so that an answer which was cut short is known as such. */
struct closing {
	size_t count;
	struct error error; /* empty on success */
};

static struct cluster_node describe(const node_info_t *node, const char *partition)
{
	bool is_drained = node->node_state & NODE_STATE_DRAIN;
	struct cluster_node entry = {
		.reason_time = node->reason_time,
		.cause = is_drained ? reason_code(node->reason) : CODE_COUNT,
		.is_out = is_drained || (node->node_state & NODE_STATE_FAIL) ||
			  (node->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN,
		.is_in_partition =
			partition && node->partitions && text_list_holds(node->partitions, ',', partition),
	};

	TEXT_COPY(entry.name, node->name);
	TEXT_COPY(entry.reason, node->reason ? node->reason : "");
	text_clean(entry.name);
	return entry;
}

static void take_in_child(void *partition, int out)
{
	node_info_msg_t *nodes = NULL;
	partition_info_msg_t *partitions = NULL;
	struct closing closing = {0};

	slurm_init(NULL);
	if (slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS ||
	    (partition && slurm_load_partitions(0, &partitions, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS))
		TEXT_FORMAT(closing.error.text, "Slurm did not answer: %s", slurm_strerror(errno));
	if (partitions)
		slurm_populate_node_partitions(nodes, partitions);
	for (uint32_t i = 0; nodes && i < nodes->record_count; i++) {
		const node_info_t *node = &nodes->node_array[i];

		if (!node->name || (node->node_state & NODE_STATE_BASE) == NODE_STATE_FUTURE)
			continue;

		struct cluster_node entry = describe(node, partition);

		file_write_all(out, &entry, sizeof(entry));
		closing.count++;
	}
	file_write_all(out, &closing, sizeof(closing));
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct cluster_node *)left)->name, ((const struct cluster_node *)right)->name);
}

static bool read_answer(const struct child *child, struct cluster_nodes *cluster, struct error *error)
{
	struct closing closing;

	if (child->end == CHILD_ABANDONED)
		return error_set(error, "Slurm did not answer within %d s", DEADLINE_MS / 1000);
	/* slurm_init ends the process on any error. */
	if (child->length < sizeof(closing))
		return error_set(error, "Slurm's configuration could not be read");

	size_t size = child->length - sizeof(closing);

	memcpy(&closing, child->output + size, sizeof(closing));
	if (size % sizeof(*cluster->nodes) || size / sizeof(*cluster->nodes) != closing.count)
		return error_set(error, "Slurm's answer was cut short");
	if (closing.error.text[0])
		return error_set(error, "%s", closing.error.text);
	cluster->count = closing.count;
	cluster->nodes = memcpy(memory_new(cluster->count, sizeof(*cluster->nodes)), child->output, size);
	qsort(cluster->nodes, cluster->count, sizeof(*cluster->nodes), by_name);
	return true;
}

bool cluster_nodes_load(const char *partition, struct cluster_nodes *cluster, struct error *error)
{
	struct child child;

	child_start(&child, take_in_child, (void *)partition);
	child_await(&child, 1, clock_now_ms() + DEADLINE_MS);

	bool is_taken = read_answer(&child, cluster, error);

	child_free(&child);
	return is_taken;
}
