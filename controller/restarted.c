#include "controller/restarted.h"

#include <sys/param.h>
#include <time.h>

#include "controller/config.h"
#include "controller/job_record.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { DEADLINE_MS = 3000 };

static void read_in_child(void *context, int out)
{
	const struct actor *actor = context;
	const struct job *job = actor->job;
	struct job_record record;

	slurm_init(NULL);
	if (!job_record_load(&record, job->leader_id, job->node))
		return;

	struct slurm_setup setup = config_current();
	struct job_note note = record.job.note;
	struct restart restart = {.has_no_requeue_left =
					  job_has_no_requeue_left(&(struct stop_case){.job = job,
										      .seen = &record.job,
										      .policy = actor->policy,
										      .setup = &setup,
										      .now = time(NULL)})};

	if (record.job.script_is_here)
		job_note_explain(&note, record.job.restarts, restart.line, sizeof(restart.line));
	file_write_all(out, &restart, sizeof(restart));
	/* One of this very start is another node's, which is at work. */
	if (record.job.script_is_here && note.was_forced && note.start <= record.job.restarts) {
		note.was_forced = false;
		job_note_write(&record, note, NULL, NULL);
	}
	job_record_free(&record);
}

struct restart restart_read(const struct actor *actor)
{
	struct restart restart = {0};

	if (actor->job->restarts > 0 && actor->policy)
		child_ask(read_in_child, actor, MIN(DEADLINE_MS, (actor->actions_end_ms - clock_now_ms()) / 4),
			  &restart, sizeof(restart));
	return restart;
}
