#include "controller/act.h"

#include <fcntl.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>

#include "controller/drain.h"
#include "controller/exclude.h"
#include "controller/stop.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

/* While slurmctld or munged restarts, calls are made again, until this little of the deadline is left. */
enum { LEFT_FOR_LIFTING_MS = 15000, LEFT_FOR_LAST_CALLS_MS = 10000 };
enum { MOST_EXCLUSIONS = 32 };

static int64_t hook_ends_ms = INT64_MAX;

void act_end_by(int64_t end_ms)
{
	hook_ends_ms = end_ms;
}

/* Another job's prolog on this node must not rely on our drain while we may yet lift it. */
static void lock_drains(const struct state *state)
{
	char path[PATH_MAX];

	if (state->access != STATE_WRITE)
		return;
	state_path(state, "drain", "lock", path);

	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0)
		flock(fd, LOCK_EX);
}

struct action_context {
	const struct actor *actor;
	const struct action_request *action;
	int64_t end_ms;
};

static bool is_out_of_service(const struct drain *drains, size_t count, const char *node)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(drains[i].node, node) && drain_keeps_jobs_away(drains[i].state))
			return true;
	return false;
}

static bool was_drained(const struct drain *drains, size_t count, const char *node)
{
	for (size_t i = 0; i < count; i++)
		if (drains[i].node == node && drains[i].state == DRAIN_DONE)
			return true;
	return false;
}

static bool exclude_the_rest(const struct action_context *task, const struct drain *drains, size_t drain_count)
{
	const struct action_request *action = task->action;
	size_t tried = 0;
	bool any = false;

	for (size_t i = 0; i < action->bad_node_count && tried < MOST_EXCLUSIONS; i++) {
		if (action->bad_nodes[i].is_avoided &&
		    !is_out_of_service(drains, drain_count, action->bad_nodes[i].node)) {
			any |= exclude_node(task->actor->job, action->bad_nodes[i].node);
			tried++;
		}
	}
	return any;
}

static void act_in_child(void *context, int out)
{
	const struct action_context *task = context;
	const struct actor *actor = task->actor;
	struct drain *drains = memory_new(task->action->bad_node_count + 1, sizeof(*drains));
	size_t count = drain_list(task->action, actor->job->id, drains);
	struct action_result result = {0};

	slurm_init(NULL);
	if (count)
		lock_drains(actor->state);

	int64_t confirm_from_ms = drain_begin(actor->rules, drains, count, task->end_ms - LEFT_FOR_LIFTING_MS);

	if (task->action->stop_why)
		result.stop = stop_job(actor->job, actor->rules, task->action->stop_why,
				       task->end_ms - LEFT_FOR_LAST_CALLS_MS);
	result.drain = drains[0].state;
	file_write_all(out, &result, sizeof(result));
	drain_confirm(actor->rules, drains, count, confirm_from_ms);
	result.drain = drains[0].state;
	for (size_t i = 0; i < task->action->bad_node_count && i < MOST_DRAINS_TOLD; i++)
		result.was_drained[i] = was_drained(drains, count, task->action->bad_nodes[i].node);
	result.excluded = exclude_the_rest(task, drains, count);
	file_write_all(out, &result, sizeof(result));
	if (result.stop == STOP_REQUEUED)
		stop_delay_restart(actor->job);
	free(drains);
}

struct action_result act(const struct actor *actor, const struct action_request *action)
{
	struct action_context task = {actor, action, MIN(clock_now_ms() + ACT_DEADLINE_MS, hook_ends_ms)};
	struct action_result result = {.stop = action->stop_why ? STOP_UNREACHABLE : STOP_NOT_TRIED};

	for (size_t i = 0; i < action->bad_node_count; i++)
		if (action->bad_nodes[i].drain_for)
			result.drain = DRAIN_UNREACHABLE;
	if (actor->rules && (action->stop_why || action->bad_node_count))
		child_ask(act_in_child, &task, task.end_ms - clock_now_ms(), &result, sizeof(result));
	return result;
}

bool action_stopped_job(const struct action_result *result)
{
	return result->stop != STOP_NOT_TRIED && result->stop != STOP_LET_RUN && result->stop != STOP_UNREACHABLE;
}

void action_describe_result(const struct action_result *result, char *buffer, size_t size)
{
	buffer[0] = '\0';
	if (result->drain != DRAIN_NOT_TRIED)
		text_append(buffer, size, "; the node is %s", drain_state_text(result->drain));
	text_append(buffer, size, "; the job %s%s", stop_state_text(result->stop),
		    result->excluded ? ", and now excludes the node" : "");
}
