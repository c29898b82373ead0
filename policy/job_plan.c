#include "policy/job_plan.h"

#include <strings.h>
#include <sys/param.h>

/* Should our count be lost again and again, all restarts count, past this many. */
enum { OTHER_RESTARTS = 20 };
enum { LONGEST_DELAY_S = 15 * 60, MOST_DOUBLINGS = 10 };

bool job_has_nodes(const struct slurm_job *seen)
{
	return seen->is_running || seen->is_suspended;
}

bool job_is_spared(const struct job *job, const struct job_rules *rules)
{
	for (size_t i = 0; i < rules->spare.partitions.count; i++)
		if (strcasecmp(rules->spare.partitions.items[i], job->partition) == 0)
			return true;
	return false;
}

static bool is_noted_for_this_start(const struct slurm_job *seen)
{
	return seen->note.start == seen->restarts + 1;
}

static bool keeps_our_note(const struct slurm_job *seen)
{
	return !seen->note.is_the_sites && !seen->refuses_updates;
}

/* Without a note, every restart counts as ours. */
static int requeues_so_far(const struct slurm_job *seen)
{
	if (!keeps_our_note(seen))
		return seen->restarts;
	/* Another of the job's nodes may have counted this very start, and be about to requeue it. */
	return seen->note.requeues - (is_noted_for_this_start(seen) && text_starts(seen->note.text, "requeued"));
}

int job_delay_s(const struct slurm_setup *setup, int requeues)
{
	int64_t own_s = setup->requeue_delay_s;

	return (int)MAX(own_s, MIN(own_s << MIN(requeues, MOST_DOUBLINGS), LONGEST_DELAY_S));
}

static int64_t first_requeued_at(const struct stop_case *of, int requeues)
{
	if (requeues == 0 || !keeps_our_note(of->seen))
		return 0;
	return of->seen->note.since ? of->seen->note.since : of->seen->submit_time;
}

static int64_t seconds_left_to_wait(const struct stop_case *of, int requeues)
{
	int64_t since = first_requeued_at(of, requeues), waited_s = since ? MAX(of->now - since, 0) : 0;

	for (int i = 0; !since && i < requeues; i++)
		waited_s += job_delay_s(of->setup, i);
	return of->policy->jobs.max_wait_ms / 1000 - waited_s;
}

/*
 * It can't be requeued, and a second try lands elsewhere, or finds the fault known. Where steps don't wait for all
 * prologs its tasks may be running, and under a step manager a cancelled srun hangs.
 */
static bool cancels_interactive_job(const struct stop_case *of)
{
	return of->fault.is_new && of->fault.moves_no_bytes && of->setup->steps_await_prologs &&
	       !of->seen->has_step_manager && !of->seen->names_bad_node;
}

/* A script that has begun must not run twice. Slurm starts a heterogeneous job's after its first component's
 * prologs. */
static bool script_may_have_begun(const struct stop_case *of)
{
	if (of->job->id != of->job->leader_id)
		return !of->seen->is_in_prolog;
	return !of->seen->script_is_here && !(of->setup->scripts_await_prologs && of->seen->is_in_prolog);
}

/* As Slurm would after a failed prolog. Only with our note can the job's own flag be put back. */
static bool may_force_requeue(const struct stop_case *of)
{
	return of->setup->forces_requeue && keeps_our_note(of->seen) && !of->job->is_heterogeneous;
}

/* Slurm ends a job that can no longer meet its deadline, skips a cron entry's slot, and holds a job whose
 * reservation is over. */
static bool cannot_wait(const struct stop_case *of)
{
	const struct slurm_job *seen = of->seen;

	return seen->has_deadline || seen->is_cron || seen->reservation_needs_node ||
	       (seen->reservation_end && seen->reservation_end - of->now < LONGEST_DELAY_S + seen->time_limit_s);
}

static enum stop_state choose_for_batch_job(const struct stop_case *of, int requeues, bool needs_forcing)
{
	const struct drain_rules *rules = &of->policy->drain;
	bool can_requeue = !needs_forcing || may_force_requeue(of);
	bool is_exhausted = requeues >= rules->max_requeues;
	bool waits = rules->exhausted == EXHAUSTED_AUTO && of->fault.has_no_link && !of->seen->refuses_updates;

	if (rules->exhausted == EXHAUSTED_CANCEL && (is_exhausted || !can_requeue))
		return STOP_CANCELLED;
	if (!can_requeue)
		return STOP_NOT_REQUEUEABLE;
	if (rules->exhausted == EXHAUSTED_HOLD && is_exhausted)
		return STOP_HELD;
	if (of->seen->names_bad_node)
		return STOP_ASKED_FOR_NODE;
	if (cannot_wait(of))
		return STOP_CANNOT_WAIT;
	if (of->seen->restarts - requeues >= rules->max_requeues + OTHER_RESTARTS)
		return STOP_REQUEUES_USED_UP;
	if (waits && seconds_left_to_wait(of, requeues) >= of->setup->requeue_delay_s)
		return requeues ? STOP_DELAYED : STOP_REQUEUED;
	if (waits && (is_exhausted || !of->fault.is_new))
		return STOP_WAIT_USED_UP;
	return is_exhausted ? STOP_REQUEUES_USED_UP : STOP_REQUEUED;
}

struct stop_plan stop_plan(const struct stop_case *of)
{
	const struct job *job = of->job;
	const struct slurm_job *seen = of->seen;
	bool is_this_start = job->restarts == NOT_KNOWN || job->is_heterogeneous || seen->restarts == job->restarts;
	bool needs_forcing = !seen->may_requeue || seen->note.was_forced;
	int requeues = requeues_so_far(seen);
	struct stop_plan plan = {.note = {.start = seen->restarts + 1,
					  .requeues = requeues,
					  .since = first_requeued_at(of, requeues)}};

	TEXT_COPY(plan.note.excluded, seen->note.excluded);
	if (!is_this_start || !job_has_nodes(seen))
		plan.step = STOP_ALREADY_STOPPED;
	else if (!seen->is_batch)
		plan.step = cancels_interactive_job(of) ? STOP_CANCELLED : STOP_INTERACTIVE;
	else if (script_may_have_begun(of))
		plan.step = STOP_MAY_HAVE_BEGUN;
	else
		plan.step = choose_for_batch_job(of, requeues, needs_forcing);
	if (plan.step == STOP_DELAYED)
		plan.delay_s = (int)MIN(job_delay_s(of->setup, requeues), seconds_left_to_wait(of, requeues));
	plan.note.requeues += plan.step == STOP_REQUEUED || plan.step == STOP_DELAYED;
	plan.note.was_forced = needs_forcing && plan.step >= STOP_REQUEUED && plan.step <= STOP_HELD;
	return plan;
}

bool job_has_no_requeue_left(const struct stop_case *of)
{
	struct stop_case dead = *of;

	dead.fault = (struct fault){.leaves_no_port = true, .has_no_link = true};
	/* The job's other nodes decide a little later. */
	dead.now += of->setup->requeue_delay_s / 4;

	int requeues = requeues_so_far(of->seen);
	bool waits = stop_state_stops(choose_for_batch_job(&dead, requeues, false));

	dead.fault.has_no_link = false;
	return requeues > 0 && of->seen->is_batch &&
	       !(waits && stop_state_stops(choose_for_batch_job(&dead, requeues, false)));
}

bool stop_state_stops(enum stop_state state)
{
	return state >= STOP_REQUEUED && state <= STOP_ALREADY_STOPPED;
}

const char *stop_state_text(enum stop_state state)
{
	static const char *const texts[] = {
		[STOP_NOT_TRIED] = "runs",
		[STOP_REQUEUED] = "is requeued",
		[STOP_DELAYED] = "is requeued, and waits for sound nodes",
		[STOP_HELD] = "is held, as its requeues are used up",
		[STOP_CANCELLED] = "is cancelled",
		[STOP_ALREADY_STOPPED] = "was already stopped",
		[STOP_SPARED] = "runs all the same, as the policy spares its partition",
		[STOP_INTERACTIVE] = "runs all the same, as only a batch job can be requeued",
		[STOP_MAY_HAVE_BEGUN] = "runs all the same, as its script may have begun",
		[STOP_NOT_REQUEUEABLE] = "runs all the same, as it may not be requeued",
		[STOP_ASKED_FOR_NODE] = "runs all the same, as it asked for this node",
		[STOP_CANNOT_WAIT] =
			"runs all the same, as its deadline, cron entry or reservation allows no delay",
		[STOP_REQUEUES_USED_UP] = "runs all the same, as its requeues are used up",
		[STOP_WAIT_USED_UP] = "runs all the same, as it has waited for as long as the policy allows",
		[STOP_REQUEUE_IGNORED] = "runs all the same, as Slurm did not carry out its requeue",
		[STOP_UNREACHABLE] = "runs all the same, as the controller did not answer, or refused",
	};

	return texts[state];
}

struct warning_plan warning_plan(const struct slurm_job *seen)
{
	bool is_noted = is_noted_for_this_start(seen);

	return (struct warning_plan){
		.writes_note = !is_noted && !seen->note.is_the_sites && seen->is_running,
		/* The script may start no step on another node. */
		.prints_anyway = seen->script_is_here,
		.prints_without_note = !is_noted,
	};
}
