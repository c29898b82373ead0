#include "prolog/act.h"

#include <fcntl.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>

#include "prolog/slurm/exclude.h"
#include "prolog/slurm/speaker.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

/* While slurmctld or munged restarts, calls are made again, until this little of the deadline is left. */
enum { LEFT_FOR_STEPPING_BACK_MS = 15000, LEFT_FOR_LAST_CALLS_MS = 10000 };
enum { MOST_EXCLUSIONS = 32 };

static int64_t hook_ends_ms = INT64_MAX;

void act_end_by(int64_t end_ms)
{
	hook_ends_ms = end_ms;
}

void act_describe(const char *node, const struct finding *finding, char *buffer, size_t size)
{
	text_format(buffer, size, "%s%s%s %s", node ? node : "", node && node[0] ? ": " : "",
		    code_table[finding->code].name, finding->message);
}

/* Another job's prolog on this node must not take our drain for settled while we may yet step back. */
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

struct errand {
	const struct actor *actor;
	const struct action *action;
	int64_t end_ms;
};

/* Broken nodes come before those that are merely out of policy. */
static size_t list_drains(const struct errand *errand, struct drain *drains)
{
	const struct action *action = errand->action;
	size_t count = 0;

	for (enum severity severity = SEVERITY_FAIL; severity >= SEVERITY_DRAIN; severity--) {
		for (const struct culprit *at = action->culprits; at < action->culprits + action->culprit_count;
		     at++) {
			if (!at->drain_for || at->drain_for->severity != severity)
				continue;
			drains[count] = (struct drain){.node = at->node, .severity = severity};
			reason_format(at->drain_for, errand->actor->job->id, drains[count].reason,
				      sizeof(drains->reason));
			count++;
		}
	}
	return count;
}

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

static bool exclude_the_rest(const struct errand *errand, const struct drain *drains, size_t drain_count)
{
	const struct action *action = errand->action;
	size_t tried = 0;
	bool any = false;

	for (size_t i = 0; i < action->culprit_count && tried < MOST_EXCLUSIONS; i++) {
		if (action->culprits[i].is_avoided &&
		    !is_out_of_service(drains, drain_count, action->culprits[i].node)) {
			any |= exclude_node(errand->actor->job, action->culprits[i].node);
			tried++;
		}
	}
	return any;
}

static void act_in_child(void *context, int out)
{
	const struct errand *errand = context;
	const struct actor *actor = errand->actor;
	struct drain *drains = memory_new(errand->action->culprit_count + 1, sizeof(*drains));
	size_t count = list_drains(errand, drains);
	struct deeds deeds = {0};

	slurm_init(NULL);
	if (count)
		lock_drains(actor->state);
	drain_begin(actor->rules, drains, count, errand->end_ms - LEFT_FOR_STEPPING_BACK_MS);
	if (errand->action->stop_why)
		deeds.stop = stop_job(actor->job, actor->rules, errand->action->stop_why,
				      errand->end_ms - LEFT_FOR_LAST_CALLS_MS);
	deeds.drain = drains[0].state;
	file_write_all(out, &deeds, sizeof(deeds));
	drain_settle(actor->rules, drains, count);
	deeds.drain = drains[0].state;
	for (size_t i = 0; i < errand->action->culprit_count && i < MOST_DRAINS_TOLD; i++)
		deeds.was_drained[i] = was_drained(drains, count, errand->action->culprits[i].node);
	deeds.excluded = exclude_the_rest(errand, drains, count);
	file_write_all(out, &deeds, sizeof(deeds));
	if (deeds.stop == STOP_REQUEUED)
		stop_delay_restart(actor->job);
	free(drains);
}

struct deeds act(const struct actor *actor, const struct action *action)
{
	struct errand errand = {actor, action, MIN(clock_now_ms() + ACT_DEADLINE_MS, hook_ends_ms)};
	struct deeds deeds = {.stop = action->stop_why ? STOP_UNREACHABLE : STOP_NOT_TRIED};

	for (size_t i = 0; i < action->culprit_count; i++)
		if (action->culprits[i].drain_for)
			deeds.drain = DRAIN_UNREACHABLE;
	if (actor->rules && (action->stop_why || action->culprit_count))
		child_ask(act_in_child, &errand, errand.end_ms - clock_now_ms(), &deeds, sizeof(deeds));
	return deeds;
}

bool deeds_stopped_job(const struct deeds *deeds)
{
	return deeds->stop != STOP_NOT_TRIED && deeds->stop != STOP_LET_RUN && deeds->stop != STOP_UNREACHABLE;
}

void deeds_describe(const struct deeds *deeds, char *buffer, size_t size)
{
	buffer[0] = '\0';
	if (deeds->drain != DRAIN_NOT_TRIED)
		text_append(buffer, size, "; the node is %s", drain_state_text(deeds->drain));
	text_append(buffer, size, "; the job %s%s", stop_state_text(deeds->stop),
		    deeds->excluded ? ", and now excludes the node" : "");
}

struct claim {
	const struct job *job;
	const char *why;
};

static void claim_in_child(void *context, int out)
{
	const struct claim *claim = context;

	slurm_init(NULL);

	bool speaks = speaker_is_this_node(claim->job, claim->why);

	file_write_all(out, &speaks, sizeof(speaks));
}

bool act_claim_warning(const struct job *job, const char *why)
{
	struct claim claim = {job, why};
	bool speaks = true;

	if (!job_is_on_one_node(job))
		child_ask(claim_in_child, &claim, SPEAKER_DEADLINE_MS, &speaks, sizeof(speaks));
	return speaks;
}
