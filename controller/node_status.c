#include "controller/node_status.h"

#include <slurm/slurm.h>

#include "policy/response.h"
#include "util/child.h"
#include "util/file.h"

enum { DEADLINE_MS = 15000 };

static struct node_status load(const char *name)
{
	struct node_status status = {0};
	node_info_msg_t *nodes = NULL;

	if (slurm_load_node_single(&nodes, (char *)name, SHOW_ALL) == SLURM_SUCCESS && nodes->record_count == 1 &&
	    nodes->node_array[0].name) {
		const node_info_t *node = &nodes->node_array[0];
		uint32_t base = node->node_state & NODE_STATE_BASE;

		status = (struct node_status){
			.is_known = true,
			.is_busy = base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED ||
				   (node->node_state & NODE_STATE_COMPLETING),
			.is_drained = node->node_state & NODE_STATE_DRAIN,
			.is_down = base == NODE_STATE_DOWN || (node->node_state & NODE_STATE_FAIL),
			.reason_time = node->reason_time,
		};

		bool is_whole = TEXT_COPY(status.reason, node->reason ? node->reason : "");

		/* Slurm drains a node for a reboot, too, and leaves a reason that it already has. */
		status.is_ours = status.is_drained && is_whole && reason_is_ours(status.reason) &&
				 !(node->node_state & (NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED));
		text_clean(status.reason);
	}
	slurm_free_node_info_msg(nodes);
	return status;
}

static void read_in_child(void *name, int out)
{
	slurm_init(NULL);

	struct node_status status = load(name);

	file_write_all(out, &status, sizeof(status));
}

struct node_status node_status_read(const char *node)
{
	struct node_status status = {0};

	child_ask(read_in_child, node, DEADLINE_MS, &status, sizeof(status));
	return status;
}

struct lift {
	const char *node;
	const struct node_status *seen;
};

static void lift_in_child(void *context, int out)
{
	const struct lift *lift = context;
	update_node_msg_t message;

	slurm_init(NULL);

	struct node_status now = load(lift->node);

	slurm_init_update_node_msg(&message);
	message.node_names = (char *)lift->node;
	/* Not RESUME, which would also bring back a node that is down for another cause. */
	message.node_state = NODE_STATE_UNDRAIN;

	bool is_lifted = now.is_ours && !now.is_down && now.reason_time == lift->seen->reason_time &&
			 text_equal(now.reason, lift->seen->reason) && slurm_update_node(&message) == SLURM_SUCCESS;

	file_write_all(out, &is_lifted, sizeof(is_lifted));
}

bool node_lift_drain(const char *node, const struct node_status *seen)
{
	bool is_lifted = false;

	child_ask(lift_in_child, &(struct lift){node, seen}, DEADLINE_MS, &is_lifted, sizeof(is_lifted));
	return is_lifted;
}
