#include "controller/drain.h"

#include <slurm/slurm.h>
#include <string.h>

#include "policy/response.h"
#include "util/clock.h"

/* A reason's time is in whole seconds. After this long, every drain that ranks before ours has been written. */
enum { CONFIRM_AFTER_MS = 1050, TRIES = 3, RETRY_MS = 200, RETRYING_MS = 5000, OUTAGE_RETRY_MS = 1000 };

static bool is_drained_by_us(const node_info_t *node)
{
	return node->name && (node->node_state & NODE_STATE_DRAIN) && reason_is_ours(node->reason);
}

static node_info_msg_t *load_nodes(const char *only)
{
	/* A call that timed out is not tried again, so that there is time left to step back. */
	int64_t give_up_ms = clock_now_ms() + RETRYING_MS;

	for (int i = 0; i < TRIES && clock_now_ms() < give_up_ms; i++) {
		node_info_msg_t *nodes = NULL;

		if ((only ? slurm_load_node_single(&nodes, (char *)only, SHOW_ALL)
			  : slurm_load_node(0, &nodes, SHOW_ALL | SHOW_LOCAL)) == SLURM_SUCCESS)
			return nodes;
		clock_sleep_ms(RETRY_MS);
	}
	return NULL;
}

static const node_info_t *find_node(const node_info_msg_t *nodes, const char *name)
{
	for (uint32_t i = 0; nodes && i < nodes->record_count; i++)
		if (nodes->node_array[i].name && text_equal(nodes->node_array[i].name, name))
			return &nodes->node_array[i];
	return NULL;
}

static size_t cluster_size(const node_info_msg_t *nodes)
{
	size_t count = 0;

	for (uint32_t i = 0; nodes && i < nodes->record_count; i++)
		count += nodes->node_array[i].name &&
			 (nodes->node_array[i].node_state & NODE_STATE_BASE) != NODE_STATE_FUTURE;
	return count;
}

/* Our drains that rank before `own`, or all of them if it is NULL. */
static size_t drains_before(const node_info_msg_t *nodes, const node_info_t *own)
{
	size_t count = 0;

	for (uint32_t i = 0; nodes && i < nodes->record_count; i++) {
		const node_info_t *node = &nodes->node_array[i];

		count += is_drained_by_us(node) &&
			 (!own || node->reason_time < own->reason_time ||
			  (node->reason_time == own->reason_time && strcmp(node->name, own->name) < 0));
	}
	return count;
}

static enum drain_state obstacle(const node_info_t *node)
{
	if (!node)
		return DRAIN_UNREACHABLE;
	if ((node->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) ||
	    (node->node_state & NODE_STATE_BASE) == NODE_STATE_DOWN)
		return DRAIN_ALREADY_OUT;
	return node->reason && node->reason[0] && !reason_is_ours(node->reason) ? DRAIN_FOREIGN_REASON
										: DRAIN_NOT_TRIED;
}

static bool update(const char *node, uint32_t state, const char *reason)
{
	update_node_msg_t message;

	slurm_init_update_node_msg(&message);
	message.node_names = (char *)node;
	message.node_state = state;
	message.reason = (char *)reason;
	return slurm_update_node(&message) == SLURM_SUCCESS;
}

static void write_drain(struct drain *drain)
{
	/* All of a large cluster takes a while to arrive, and an admin may have acted meanwhile. */
	node_info_msg_t *nodes = load_nodes(drain->node);

	drain->state = obstacle(find_node(nodes, drain->node));
	slurm_free_node_info_msg(nodes);
	if (drain->state != DRAIN_NOT_TRIED)
		return;

	/* Provisional even on an error, since a call that timed out may still have been carried out. */
	update(drain->node, NODE_STATE_DRAIN, drain->reason);
	drain->state = DRAIN_PROVISIONAL;
	drain->written_ms = clock_now_ms();
}

void drain_begin(const struct drain_rules *rules, struct drain *drains, size_t count, int64_t give_up_ms)
{
	node_info_msg_t *nodes = NULL;

	while (count && !(nodes = load_nodes(NULL)) && clock_now_ms() < give_up_ms)
		clock_sleep_ms(OUTAGE_RETRY_MS);

	size_t cluster = cluster_size(nodes), spent = drains_before(nodes, NULL);

	for (struct drain *drain = drains; drain < drains + count; drain++) {
		drain->state = obstacle(find_node(nodes, drain->node));
		if (drain->state == DRAIN_NOT_TRIED && spent >= drain_limit(rules, drain->severity, cluster))
			drain->state = DRAIN_OVER_BUDGET;
		if (drain->state == DRAIN_NOT_TRIED && clock_now_ms() > give_up_ms)
			drain->state = DRAIN_UNREACHABLE;
		if (drain->state == DRAIN_NOT_TRIED)
			write_drain(drain);
		spent += drain->state == DRAIN_PROVISIONAL;
	}
	slurm_free_node_info_msg(nodes);
}

static enum drain_state step_back(const struct drain *drain)
{
	for (int i = 0; i < TRIES; i++) {
		node_info_msg_t *nodes = load_nodes(drain->node);
		const node_info_t *own = find_node(nodes, drain->node);
		bool is_foreign = own && !reason_is_ours(own->reason);
		bool lifted = own && !is_foreign && update(drain->node, NODE_STATE_UNDRAIN, NULL);

		slurm_free_node_info_msg(nodes);
		if (is_foreign || lifted)
			return lifted ? DRAIN_OVER_BUDGET : DRAIN_FOREIGN_REASON;
	}
	return DRAIN_UNREACHABLE;
}

void drain_confirm(const struct drain_rules *rules, struct drain *drains, size_t count)
{
	const struct drain *last = NULL;

	for (size_t i = 0; i < count; i++)
		if (drains[i].state == DRAIN_PROVISIONAL)
			last = &drains[i];
	if (!last)
		return;

	int64_t left_ms = last->written_ms + CONFIRM_AFTER_MS - clock_now_ms();

	if (left_ms > 0)
		clock_sleep_ms(left_ms);

	node_info_msg_t *nodes = load_nodes(NULL);
	size_t cluster = cluster_size(nodes);

	for (struct drain *drain = drains; drain < drains + count; drain++) {
		if (drain->state != DRAIN_PROVISIONAL)
			continue;

		const node_info_t *own = find_node(nodes, drain->node);

		/* A drain that can't be ranked may be past the budget. The next job will find the fault again. */
		if (!nodes)
			drain->state =
				step_back(drain) == DRAIN_FOREIGN_REASON ? DRAIN_FOREIGN_REASON : DRAIN_UNREACHABLE;
		else if (!own || !is_drained_by_us(own))
			drain->state = obstacle(own) == DRAIN_NOT_TRIED ? DRAIN_UNREACHABLE : obstacle(own);
		else if (drains_before(nodes, own) < drain_limit(rules, drain->severity, cluster))
			drain->state = DRAIN_DONE;
		else
			drain->state = step_back(drain);
	}
	slurm_free_node_info_msg(nodes);
}

bool drain_keeps_jobs_away(enum drain_state state)
{
	return state == DRAIN_DONE || state == DRAIN_ALREADY_OUT;
}

const char *drain_state_text(enum drain_state state)
{
	static const char *const texts[] = {
		[DRAIN_NOT_TRIED] = "not drained",
		[DRAIN_PROVISIONAL] = "drained, but the budget could not be checked",
		[DRAIN_DONE] = "drained",
		[DRAIN_ALREADY_OUT] = "already out of service",
		[DRAIN_FOREIGN_REASON] = "not drained, as it has a reason that is not ours",
		[DRAIN_OVER_BUDGET] = "not drained, as the drain budget is spent",
		[DRAIN_UNREACHABLE] = "not known to be drained, as the controller did not confirm it",
	};

	return texts[state];
}
