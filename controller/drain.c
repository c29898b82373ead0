#include "controller/drain.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>

#include "controller/budget_memory.h"
#include "controller/nodes.h"
#include "record/marks.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/log.h"

/* A reason's time is in whole seconds. After this long, every drain that ranks before ours has been written. */
enum { CONFIRM_AFTER_MS = 1050 };
enum { LEAST_FOR_CONFIRMING_MS = 1500, MOST_FOR_CONFIRMING_MS = 15000 };
enum {
	LIFT_TRIES = 3,
	LIFT_RETRY_MS = 200,
	OUTAGE_RETRY_MS = 1000,
	REGISTRATION_LOOKS = 12,
	MOST_CHEAP_LOOKS = 16
};
/* A call that timed out may wait this long in a stalled controller, and still be carried out. */
enum { LONGEST_STALL_S = 600 };

static struct marks unconfirmed(const struct actor *actor)
{
	return marks_in(actor->state->folder, actor->state->node, "unconfirmed");
}

/* SEVERITY.NODE */
static void set_unconfirmed(const struct actor *actor, const struct drain *drain, bool is_unconfirmed)
{
	struct marks marks = unconfirmed(actor);
	char name[LONGEST_NODE_NAME + 16];

	TEXT_FORMAT(name, "%s.%s", severity_name(drain->severity), drain->node);
	if (is_unconfirmed && actor->state->access == STATE_WRITE)
		marks_add(&marks, name);
	else if (actor->state->access == STATE_WRITE)
		marks_remove(&marks, name);
}

/* Until this process ends. Of the checks that meet a fault together, one drains the node and the others go on. */
static bool claim_own_drain(const struct state *state)
{
	char path[PATH_MAX];

	state_path(state, "drain", "lock", path);

	int fd = state->access == STATE_WRITE ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;

	return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0;
}

static enum drain_state read_obstacle(const char *node)
{
	struct slurm_nodes own = nodes_load(node, NULL);
	enum drain_state obstacle = drain_obstacle(&own, node);

	free(own.items);
	return obstacle;
}

/* All that can be learnt without a load of all nodes. DRAIN_PROVISIONAL if one is needed. */
static enum drain_state look_cheaply(const struct actor *actor, const struct drain *drains, size_t count,
				     int64_t give_up_ms)
{
	bool is_own = count == 1 && text_equal(drains->node, actor->job->node);
	enum drain_state state;

	if (is_own && !claim_own_drain(actor->state))
		return DRAIN_LEFT_TO_ANOTHER;
	if ((state = budget_memory_recall(actor, drains, count)) != DRAIN_PROVISIONAL)
		return state;
	while ((state = read_obstacle(drains->node)) == DRAIN_UNREACHABLE &&
	       clock_now_ms() + OUTAGE_RETRY_MS < give_up_ms)
		clock_sleep_ms(OUTAGE_RETRY_MS);
	if (clock_now_ms() > give_up_ms && state == DRAIN_PROVISIONAL)
		return DRAIN_UNREACHABLE;
	/* A few speak for many that are all in maintenance. */
	for (size_t i = 1; i < MIN(count, MOST_CHEAP_LOOKS) && state == DRAIN_IN_MAINTENANCE; i++)
		state = read_obstacle(drains[i].node);
	return count == 1 || state == DRAIN_UNREACHABLE || state == DRAIN_IN_MAINTENANCE ? state
											 : DRAIN_PROVISIONAL;
}

static struct fleet load_fleet(const struct actor *actor)
{
	budget_memory_note_load(actor, true);

	struct fleet fleet = fleet_open(actor->policy, nodes_load(NULL, NULL));

	if (fleet.nodes.items)
		budget_memory_note_load(actor, false);
	return fleet;
}

int64_t drains_begin(const struct actor *actor, struct drain *drains, size_t count, int64_t end_ms)
{
	int64_t give_up_ms =
		end_ms - MAX(MIN((end_ms - clock_now_ms()) / 3, MOST_FOR_CONFIRMING_MS), LEAST_FOR_CONFIRMING_MS);
	enum drain_state of_all = count ? look_cheaply(actor, drains, count, give_up_ms) : DRAIN_NOT_TRIED;
	int64_t confirm_from_ms = 0;
	struct spent_budget spent;

	for (size_t i = 0; i < count; i++)
		drains[i].state = of_all;
	if (of_all != DRAIN_PROVISIONAL)
		return 0;

	struct fleet fleet = load_fleet(actor);

	for (struct drain *drain = drains; drain < drains + count; drain++) {
		drain->state = drain_plan(&fleet, drain, &spent);
		if (drain->state == DRAIN_OVER_BUDGET)
			budget_memory_store(actor, &spent);
		/* All of a large cluster takes a while to arrive, and an admin may have acted meanwhile. */
		if (drain->state == DRAIN_PROVISIONAL)
			drain->state = clock_now_ms() > give_up_ms ? DRAIN_UNREACHABLE : read_obstacle(drain->node);
		if (drain->state != DRAIN_PROVISIONAL)
			continue;
		/* Provisional even on an error, since a call that timed out may still be carried out. */
		set_unconfirmed(actor, drain, true);
		drain->is_written = node_drain(drain->node, drain->reason);
		confirm_from_ms = clock_now_ms() + CONFIRM_AFTER_MS;
	}
	fleet_close(&fleet);
	return confirm_from_ms;
}

/* Returns whether the node is known to be without a drain that is ours to lift. */
static bool lift(struct drain *drain)
{
	for (int i = 0; i < LIFT_TRIES; i++) {
		struct slurm_nodes own = nodes_load(drain->node, NULL);
		bool is_ours = own.count && node_drain_is_ours_to_lift(own.items) && !own.items->is_down;
		bool is_settled = own.count && (!is_ours || node_undrain(own.items));

		if (own.count && !is_ours && !node_is_in_service(own.items))
			drain->state = DRAIN_ALREADY_OUT;
		drain->is_written |= is_ours;
		free(own.items);
		if (is_settled)
			return true;
		clock_sleep_ms(LIFT_RETRY_MS);
	}
	drain->state = DRAIN_UNREACHABLE;
	return false;
}

static void rank(const struct actor *actor, const struct fleet *fleet, struct drain *drain)
{
	struct spent_budget spent;

	drain->state = drain_rank(fleet, drain, &spent);
	if (drain->state == DRAIN_OVER_BUDGET)
		budget_memory_store(actor, &spent);
	if (drain->state == DRAIN_DONE && text_equal(drain->node, actor->job->node))
		budget_memory_forget(actor);
	/* A drain that can't be ranked may be past the budget. The next job will find the fault again. */
	if ((drain->state == DRAIN_OVER_BUDGET || !fleet->nodes.items) && !lift(drain))
		return;
	if (drain->state == DRAIN_DONE || drain->is_written)
		set_unconfirmed(actor, drain, false);
}

void drains_confirm(const struct actor *actor, struct drain *drains, size_t count, int64_t from_ms)
{
	if (!from_ms)
		return;
	clock_sleep_ms(MAX(from_ms - clock_now_ms(), 0));

	struct fleet fleet = load_fleet(actor);

	for (size_t i = 0; i < count; i++)
		if (drains[i].state == DRAIN_PROVISIONAL)
			rank(actor, &fleet, &drains[i]);
	fleet_close(&fleet);
}

void drains_await_registration(const struct drain *drains, size_t count)
{
	int looks = 0;

	for (const struct drain *drain = drains; drain < drains + count; drain++) {
		for (bool is_silent = drain->is_written && !drain_keeps_jobs_away(drain->state);
		     is_silent && looks < REGISTRATION_LOOKS;) {
			struct slurm_nodes own = nodes_load(drain->node, NULL);

			is_silent = own.count && own.items->is_unanswering;
			free(own.items);
			if (is_silent)
				clock_sleep_ms(LIFT_RETRY_MS << (looks++ / 4));
		}
	}
}

struct settling {
	const struct actor *actor;
	struct fleet fleet; /* loaded once it is needed */
};

static void settle(void *context, const char *mark, int64_t age_s)
{
	struct settling *settling = context;
	const char *dot = strchr(mark, '.');
	struct drain drain = {.node = dot ? dot + 1 : mark,
			      .severity = text_starts(mark, "fail.") ? SEVERITY_FAIL : SEVERITY_DRAIN};
	struct slurm_nodes own = nodes_load(drain.node, NULL);
	bool is_drained = own.count && node_is_drained_by_us(own.items);

	if (own.count && !is_drained && age_s > LONGEST_STALL_S)
		set_unconfirmed(settling->actor, &drain, false);
	free(own.items);
	if (!is_drained)
		return;
	if (!settling->fleet.policy) {
		clock_sleep_ms(CONFIRM_AFTER_MS);
		settling->fleet = load_fleet(settling->actor);
	}
	if (settling->fleet.nodes.items)
		rank(settling->actor, &settling->fleet, &drain);
	if (drain.state == DRAIN_OVER_BUDGET)
		log_error("%s: resumed, as its drain was never confirmed and is past the budget", drain.node);
}

static void settle_in_child(void *actor, int out)
{
	struct settling settling = {.actor = actor};
	struct marks marks = unconfirmed(actor);

	(void)out;
	slurm_init(NULL);
	if (claim_own_drain(settling.actor->state))
		marks_visit(&marks, settle, &settling);
	fleet_close(&settling.fleet);
}

void drains_settle(const struct actor *actor)
{
	struct marks marks = unconfirmed(actor);

	if (actor->policy && actor->state->access == STATE_WRITE && marks_visit(&marks, NULL, NULL))
		child_ask(settle_in_child, actor, (actor->actions_end_ms - clock_now_ms()) / 2, NULL, 0);
}
