#include "controller/drain.h"

#include <stdlib.h>
#include <sys/param.h>

#include "controller/nodes.h"
#include "util/clock.h"

/* A reason's time is in whole seconds. After this long, every drain that ranks before ours has been written. */
enum { CONFIRM_AFTER_MS = 1050, TRIES = 3, RETRY_MS = 200, RETRYING_MS = 5000, OUTAGE_RETRY_MS = 1000 };

static struct slurm_nodes load_nodes(const char *only)
{
	/* A call that timed out is not tried again, so that there is time left to lift the drain. */
	int64_t give_up_ms = clock_now_ms() + RETRYING_MS;
	struct slurm_nodes nodes = {0};

	for (int i = 0; i < TRIES && clock_now_ms() < give_up_ms && !(nodes = nodes_load(only, NULL)).items; i++)
		clock_sleep_ms(RETRY_MS);
	return nodes;
}

int64_t drain_begin(const struct drain_rules *rules, struct drain *drains, size_t count, int64_t give_up_ms)
{
	struct slurm_nodes cluster = {0};
	int64_t confirm_from_ms = 0;

	while (count && !(cluster = load_nodes(NULL)).items && clock_now_ms() < give_up_ms)
		clock_sleep_ms(OUTAGE_RETRY_MS);
	drain_plan(rules, &cluster, drains, count);
	free(cluster.items);
	for (struct drain *drain = drains; drain < drains + count; drain++) {
		if (drain->state != DRAIN_PROVISIONAL)
			continue;

		/* All of a large cluster takes a while to arrive, and an admin may have acted meanwhile. */
		struct slurm_nodes own =
			clock_now_ms() > give_up_ms ? (struct slurm_nodes){0} : load_nodes(drain->node);

		drain->state = drain_obstacle(&own, drain->node);
		free(own.items);
		if (drain->state != DRAIN_PROVISIONAL)
			continue;
		/* Provisional even on an error, since a call that timed out may still have been carried out. */
		node_drain(drain->node, drain->reason);
		confirm_from_ms = clock_now_ms() + CONFIRM_AFTER_MS;
	}
	return confirm_from_ms;
}

/* Returns `lifted` if it was. */
static enum drain_state lift(const struct drain *drain, enum drain_state lifted)
{
	for (int i = 0; i < TRIES; i++) {
		struct slurm_nodes own = load_nodes(drain->node);
		bool is_foreign = own.count && !own.items->has_our_reason;

		free(own.items);
		if (is_foreign)
			return DRAIN_FOREIGN_REASON;
		if (own.count && node_undrain(drain->node))
			return lifted;
	}
	return DRAIN_UNREACHABLE;
}

void drain_confirm(const struct drain_rules *rules, struct drain *drains, size_t count, int64_t from_ms)
{
	if (!from_ms)
		return;
	clock_sleep_ms(MAX(from_ms - clock_now_ms(), 0));

	struct slurm_nodes cluster = load_nodes(NULL);

	for (struct drain *drain = drains; drain < drains + count; drain++) {
		if (drain->state != DRAIN_PROVISIONAL)
			continue;
		drain->state = drain_rank(rules, &cluster, drain);
		/* A drain that can't be ranked may be past the budget. The next job will find the fault again. */
		if (drain->state == DRAIN_OVER_BUDGET || !cluster.items)
			drain->state = lift(drain, drain->state);
	}
	free(cluster.items);
}
