#include "prolog/act.h"

#include <fcntl.h>
#include <slurm/slurm.h>
#include <sys/file.h>

#include "prolog/slurm/exclude.h"
#include "prolog/slurm/speaker.h"
#include "util/child.h"
#include "util/file.h"

void act_describe(const struct job *job, const struct finding *finding, char *buffer, size_t size)
{
	text_format(buffer, size, "%s: %s %s", job->node, code_table[finding->code].name, finding->message);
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

static void act_in_child(void *context, int out)
{
	const struct action *action = context;
	const struct finding *drain_for = action->outcome.drain_for, *stop_for = action->outcome.stop_for;
	struct drain drain = {.node = action->job->node, .rules = action->rules};
	struct deeds deeds = {0};
	char why[600];

	slurm_init(NULL);
	if (drain_for) {
		drain.severity = drain_for->severity;
		reason_format(drain_for, action->job->id, drain.reason, sizeof(drain.reason));
		lock_drains(action->state);
		drain_begin(&drain);
	}
	if (stop_for) {
		act_describe(action->job, stop_for, why, sizeof(why));
		deeds.stop = stop_job(action->job, action->rules, why);
	}
	deeds.drain = drain.state;
	file_write_all(out, &deeds, sizeof(deeds));
	drain_settle(&drain);
	deeds.drain = drain.state;
	if (stop_for && !drain_keeps_jobs_away(drain.state))
		deeds.excluded = exclude_node(action->job);
	file_write_all(out, &deeds, sizeof(deeds));
}

struct deeds act_on_outcome(const struct action *action)
{
	struct deeds deeds = {.drain = action->outcome.drain_for ? DRAIN_UNREACHABLE : DRAIN_NOT_TRIED,
			      .stop = action->outcome.stop_for ? STOP_UNREACHABLE : STOP_NOT_TRIED};

	if (action->outcome.drain_for || action->outcome.stop_for)
		child_ask(act_in_child, action, ACT_DEADLINE_MS, &deeds, sizeof(deeds));
	return deeds;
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
