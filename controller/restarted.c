#include "controller/restarted.h"

#include <sys/param.h>

#include "controller/job_record.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { DEADLINE_MS = 3000 };

static void read_in_child(void *context, int out)
{
	const struct job *job = context;
	struct job_record record;
	char line[JOB_NOTE_BYTES];

	slurm_init(NULL);
	if (!job_record_load(&record, job->id, job->node) || !record.job.script_is_here)
		return;

	struct job_note note = record.job.note;

	job_note_explain(&note, record.job.restarts, line, sizeof(line));
	file_write_all(out, line, sizeof(line));
	/* One of this very start is another node's, which is at work. */
	if (note.was_forced && note.start <= record.job.restarts) {
		note.was_forced = false;
		job_note_write(&record, note, NULL, NULL);
	}
	job_record_free(&record);
}

void restarted_job_explain(const struct actor *actor, char *line, size_t size)
{
	const struct job *job = actor->job;
	char answer[JOB_NOTE_BYTES] = "";

	if (job->restarts > 0 && job->id == job->leader_id)
		child_ask(read_in_child, job, MIN(DEADLINE_MS, (actor->actions_end_ms - clock_now_ms()) / 4),
			  answer, sizeof(answer));
	text_copy(line, size, answer);
}
