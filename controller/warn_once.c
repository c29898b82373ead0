#include "controller/warn_once.h"

#include <sys/param.h>

#include "controller/job_record.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { FIRST_WAIT_MS = 200, WAIT_PER_DOUBLING_MS = 50, CONFIRM_AFTER_MS = 150, DEADLINE_MS = 3000 };

static int64_t wait_ms(size_t rank)
{
	int64_t wait = FIRST_WAIT_MS;

	for (; rank > 1; rank /= 2)
		wait += WAIT_PER_DOUBLING_MS;
	return wait;
}

struct claim {
	const struct job *job;
	const char *why;
};

static bool should_print(const struct job *job, const char *why)
{
	struct job_record record;
	char text[sizeof(record.job.note.text)];

	if (!job_starts_here(job))
		clock_sleep_ms(wait_ms(job->rank));
	if (!job_record_load(&record, job->leader_id, job->node))
		return true;

	struct warning_plan plan = warning_plan(&record.job);
	struct job_note note = record.job.note;

	note.start = record.job.restarts + 1;
	note.was_forced = false;

	bool wrote = plan.writes_note && job_note_write(&record, note, "warned", why);

	job_record_free(&record);
	if (plan.prints_anyway || !wrote)
		return plan.prints_anyway || plan.prints_without_note;
	clock_sleep_ms(CONFIRM_AFTER_MS);
	if (!job_record_load(&record, job->leader_id, NULL))
		return true;
	job_record_free(&record);
	TEXT_FORMAT(text, "warned: %s", why);
	return text_equal(record.job.note.text, text);
}

static void claim_in_child(void *context, int out)
{
	const struct claim *claim = context;

	slurm_init(NULL);

	bool prints = should_print(claim->job, claim->why);

	file_write_all(out, &prints, sizeof(prints));
}

bool warn_once_claim(const struct job *job, const char *why, int64_t end_ms)
{
	bool prints;

	return job_is_on_one_node(job) ||
	       !child_ask(claim_in_child, &(struct claim){job, why}, MIN(DEADLINE_MS, end_ms - clock_now_ms()),
			  &prints, sizeof(prints)) ||
	       prints;
}
