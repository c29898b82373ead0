#include "controller/act.h"

#include <poll.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "controller/config.h"
#include "controller/drain.h"
#include "controller/exclude.h"
#include "controller/post.h"
#include "controller/stop.h"
#include "record/resumes.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { MOST_EXCLUSIONS = 32, START_TIME_MS = 3000, LEAST_MS = 200, DRAIN_BEFORE_CANCEL_MS = 3000 };

struct task {
	const struct actor *actor;
	const struct action_request *request;
	int64_t end_ms;
	struct stop_result stop;
	bool may_cancel;
};

static void stop_in_child(void *context, int out)
{
	const struct task *task = context;

	slurm_init(NULL);
	stop_job(task->actor, task->request, task->may_cancel, task->end_ms, out);
}

static enum drain_state state_of(const struct drain *drains, size_t count, const char *node)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(drains[i].node, node))
			return drains[i].state;
	return DRAIN_NOT_TRIED;
}

/* A request that names no reason to stop it may be for a job that an earlier one stopped. */
static bool may_be_pending(const struct task *task)
{
	return !task->request->stop_why || stop_state_stops(task->stop.state);
}

static bool exclude_the_rest(const struct task *task, const struct drain *drains, size_t count,
			     const bool *is_left_to_watch)
{
	const struct action_request *request = task->request;
	size_t tried = 0;
	bool any = false;

	for (size_t i = 0; i < request->bad_node_count && tried < MOST_EXCLUSIONS; i++) {
		const struct bad_node *bad = &request->bad_nodes[i];

		if (bad->is_avoided && !is_left_to_watch[i] &&
		    !drain_keeps_jobs_away(state_of(drains, count, bad->node))) {
			any |= exclude_node(task->actor->job, bad->node);
			tried++;
		}
	}
	return any;
}

static size_t place_of(const struct action_request *request, const char *node)
{
	size_t place = 0;

	while (request->bad_nodes[place].node != node)
		place++;
	return place;
}

/*
 * Sets the state of each drain that `watch` sees to, and a flag for each bad node whose exclusion it sees to.
 * Every user can read a post, so it names no job where jobs are private.
 */
static void leave_to_watch(const struct task *task, struct drain *drains, size_t count, bool *is_left_to_watch)
{
	const struct job *job = task->actor->job;
	bool may_name_job = job->id && may_be_pending(task) && !config_current().jobs_are_private;

	for (struct drain *drain = drains; drain < drains + count; drain++) {
		size_t place = place_of(task->request, drain->node);
		bool names_job = may_name_job && task->request->bad_nodes[place].is_avoided &&
				 exclusion_can_be_left_to_watch(job, drain->node);
		enum drain_state state =
			post_ask_for_drain(task->actor, drain, names_job ? job->id : 0, &is_left_to_watch[place]);

		drain->state = state == DRAIN_PROVISIONAL ? DRAIN_NOT_TRIED : state;
	}
}

/* Those that are still untried. */
static int64_t begin_own_drains(const struct task *task, struct drain *drains, size_t count)
{
	struct drain *own = memory_new(count + 1, sizeof(*own));
	size_t own_count = 0;

	for (size_t i = 0; i < count; i++)
		if (drains[i].state == DRAIN_NOT_TRIED)
			own[own_count++] = drains[i];

	int64_t confirm_from_ms = drains_begin(task->actor, own, own_count, task->end_ms);

	for (size_t i = 0, taken = 0; i < count; i++)
		if (drains[i].state == DRAIN_NOT_TRIED)
			drains[i] = own[taken++];
	free(own);
	return confirm_from_ms;
}

static size_t list_drains(const struct task *task, struct drain *drains)
{
	const struct actor *actor = task->actor;
	size_t count = drain_list(task->request, actor->job->id, config_current().jobs_are_private, drains);
	struct resumes resumes = resumes_load(actor->state);

	for (size_t i = 0; i < count; i++)
		if (text_equal(drains[i].node, actor->job->node))
			reason_add_resumes(drains[i].reason, &resumes, time(NULL));
	return count;
}

/* Answers after each stage, as it may be abandoned in the next. */
static void drain_in_child(void *context, int out)
{
	const struct task *task = context;
	const struct action_request *request = task->request;
	struct drain *drains = memory_new(request->bad_node_count + 1, sizeof(*drains));
	bool *is_left_to_watch = memory_new(request->bad_node_count + 1, sizeof(*is_left_to_watch));
	struct action_result result = {.stop = task->stop.state};

	slurm_init(NULL);

	size_t count = list_drains(task, drains);

	if (task->actor->policy->drain.by == DRAIN_BY_WATCH)
		leave_to_watch(task, drains, count, is_left_to_watch);

	int64_t confirm_from_ms = begin_own_drains(task, drains, count);

	result.drain = drains[0].state;
	file_write_all(out, &result, sizeof(result));
	drains_confirm(task->actor, drains, count, confirm_from_ms);
	result.drain = drains[0].state;
	for (size_t i = 0; i < request->bad_node_count && i < MOST_DRAINS_TOLD; i++)
		result.was_drained[i] = state_of(drains, count, request->bad_nodes[i].node) == DRAIN_DONE;
	file_write_all(out, &result, sizeof(result));
	result.excluded = may_be_pending(task) && exclude_the_rest(task, drains, count, is_left_to_watch);
	file_write_all(out, &result, sizeof(result));
	if (task->actor->has_waiting_job && !action_stopped_job(&result))
		drains_await_registration(drains, count);
	free(is_left_to_watch);
	free(drains);
}

static void set_start_time_in_child(void *context, int out)
{
	const struct task *task = context;

	(void)out;
	slurm_init(NULL);
	stop_set_start_time(task->actor->job, task->stop.delay_s);
}

static int64_t ms_until(int64_t end_ms)
{
	return MAX(end_ms - clock_now_ms(), LEAST_MS);
}

/* Its owner is told to try again, so the drain gets a moment to be written first. */
static void drain_and_cancel(struct task *task, struct action_result *result)
{
	struct child child;

	child_start(&child, drain_in_child, task);
	if (child.end == CHILD_RUNNING)
		poll(&(struct pollfd){.fd = child.fd, .events = POLLIN}, 1,
		     (int)MIN(DRAIN_BEFORE_CANCEL_MS, ms_until(task->end_ms) / 4));
	task->may_cancel = true;
	task->stop.state = STOP_UNREACHABLE;
	child_ask(stop_in_child, task, ms_until(task->end_ms), &task->stop, sizeof(task->stop));
	child_await(&child, 1, task->end_ms);
	if (child.length >= sizeof(*result))
		memcpy(result, child.output + (child.length / sizeof(*result) - 1) * sizeof(*result),
		       sizeof(*result));
	result->stop = task->stop.state;
	child_free(&child);
}

/* The job comes first: it must not wait behind a load of all nodes, and once it is stopped there is more time. */
struct action_result act(const struct actor *actor, const struct action_request *request)
{
	int64_t latest_ms = MIN(clock_now_ms() + ACT_DEADLINE_MS, request->end_ms ? request->end_ms : INT64_MAX);
	struct task task = {actor, request, MIN(actor->actions_end_ms, latest_ms), {STOP_NOT_TRIED, 0}, false};
	struct action_result result = {0};

	if (request->stop_why && actor->policy && job_is_spared(actor->job, &actor->policy->jobs)) {
		task.stop.state = STOP_SPARED;
	} else if (request->stop_why) {
		task.stop.state = STOP_UNREACHABLE;
		if (actor->policy)
			child_ask(stop_in_child, &task, ms_until(task.end_ms), &task.stop, sizeof(task.stop));
	}
	result.stop = task.stop.state;
	if (action_stopped_job(&result) && result.stop != STOP_CANCELLED)
		task.end_ms = MAX(task.end_ms, MIN(actor->whole_end_ms, latest_ms) - START_TIME_MS);
	for (size_t i = 0; i < request->bad_node_count; i++)
		if (request->bad_nodes[i].drain_for)
			result.drain = DRAIN_UNREACHABLE;
	if (result.stop == STOP_CANCELLED)
		drain_and_cancel(&task, &result);
	else if (actor->policy && request->bad_node_count && (result.drain || may_be_pending(&task)))
		child_ask(drain_in_child, &task, ms_until(task.end_ms), &result, sizeof(result));
	if (task.stop.delay_s)
		child_ask(set_start_time_in_child, &task, ms_until(task.end_ms + START_TIME_MS), NULL, 0);
	return result;
}

bool action_stopped_job(const struct action_result *result)
{
	return stop_state_stops(result->stop);
}

void action_describe_result(const struct action_result *result, char *buffer, size_t size)
{
	buffer[0] = '\0';
	if (result->drain != DRAIN_NOT_TRIED)
		text_append(buffer, size, "; the node is %s", drain_state_text(result->drain));
	text_append(buffer, size, "; the job %s%s", stop_state_text(result->stop),
		    result->excluded ? ", and now excludes the node" : "");
}
