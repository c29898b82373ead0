#include "policy/job_plan.h"

/* Our count lives in AdminComment. Where a site keeps overwriting that, all restarts count, past this many. */
enum { OTHER_RESTARTS = 20 };

bool job_has_nodes(const struct slurm_job *seen)
{
	return seen->is_running || seen->is_suspended;
}

static bool is_noted_for_this_start(const struct slurm_job *seen)
{
	return seen->note.start == seen->restarts + 1;
}

struct stop_plan stop_plan(const struct job *job, const struct slurm_job *seen, const struct drain_rules *rules)
{
	static const enum stop_state when_exhausted[] = {
		[EXHAUSTED_HOLD] = STOP_HELD, [EXHAUSTED_CANCEL] = STOP_CANCELLED, [EXHAUSTED_RUN] = STOP_LET_RUN};
	const struct job_note *note = &seen->note;
	bool is_this_start = job->restarts == NOT_KNOWN || job->is_heterogeneous || seen->restarts == job->restarts;
	bool may_have_lost_count = note->site_length > 0 && note->start == 0;
	/* Another of the job's nodes may have counted this very start, and be about to requeue it. */
	int requeues = note->requeues - (is_noted_for_this_start(seen) && text_starts(note->text, "requeued"));

	if (!is_this_start || !job_has_nodes(seen))
		return (struct stop_plan){STOP_ALREADY_STOPPED, requeues};
	if (!seen->is_batch)
		return (struct stop_plan){STOP_CANCELLED, requeues};
	if (requeues < rules->max_requeues &&
	    !(may_have_lost_count && seen->restarts >= rules->max_requeues + OTHER_RESTARTS))
		return (struct stop_plan){STOP_REQUEUED, requeues};
	return (struct stop_plan){when_exhausted[rules->exhausted], requeues};
}

const char *stop_state_text(enum stop_state state)
{
	static const char *const texts[] = {
		[STOP_NOT_TRIED] = "runs",
		[STOP_REQUEUED] = "is requeued",
		[STOP_HELD] = "is held, as its requeues are used up",
		[STOP_CANCELLED] = "is cancelled",
		[STOP_ALREADY_STOPPED] = "was already stopped",
		[STOP_LET_RUN] = "runs all the same, as its requeues are used up",
		[STOP_UNREACHABLE] = "runs all the same, as the controller did not answer, or refused",
	};

	return texts[state];
}

struct warning_plan warning_plan(const struct job *job, const struct slurm_job *seen)
{
	bool is_noted = is_noted_for_this_start(seen);

	return (struct warning_plan){
		/* A site may parse its own comment, and a mere warning is not worth breaking that. */
		.writes_note = !is_noted && seen->note.site_length == 0 && seen->is_running,
		/* The script may start no step on another node. */
		.prints_anyway = job_starts_here(job) && seen->is_batch,
		.prints_without_note = !is_noted,
	};
}

static bool is_alike_if_needed(const char *needed, const char *a, const char *b)
{
	return !needed || text_equal(a ? a : "", b ? b : "");
}

bool node_can_stand_in(const struct node_resources *other, const struct node_resources *own,
		       const struct node_resources *needed)
{
	return (other->cpus >= own->cpus || other->cpus >= needed->cpus) &&
	       (other->memory_mb >= own->memory_mb || other->memory_mb >= needed->memory_mb) &&
	       is_alike_if_needed(needed->features, own->features, other->features) &&
	       is_alike_if_needed(needed->gres, own->gres, other->gres);
}
