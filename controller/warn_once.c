#include "controller/warn_once.h"

#include "controller/job_record.h"
#include "util/clock.h"

enum { FIRST_WAIT_MS = 200, WAIT_PER_DOUBLING_MS = 50, CONFIRM_AFTER_MS = 150 };

static int64_t wait_ms(size_t rank)
{
	int64_t wait = FIRST_WAIT_MS;

	for (; rank > 1; rank /= 2)
		wait += WAIT_PER_DOUBLING_MS;
	return wait;
}

static bool still_has_note(uint32_t id, const char *text)
{
	struct job_record record;

	if (!job_record_load(&record, id))
		return true;

	bool is_ours = text_equal(job_note_parse(record.info->admin_comment).text, text);

	job_record_free(&record);
	return is_ours;
}

bool warn_once_claim(const struct job *job, const char *why)
{
	bool is_first = job->rank == 0 && job->id == job->leader_id;
	struct job_record record;
	char text[640];

	if (!is_first)
		clock_sleep_ms(wait_ms(job->rank));
	if (!job_record_load(&record, job->leader_id))
		return true;

	struct job_note note = job_note_parse(record.info->admin_comment);
	bool is_noted = note.start == record.info->restart_cnt + 1;
	/* A site may parse its own comment, and a mere warning is not worth breaking that. */
	bool may_write = !is_noted && note.site_length == 0 && job_record_is(&record, JOB_RUNNING);

	bool runs_script = is_first && record.info->batch_flag;

	TEXT_FORMAT(text, "warned: %s", why);

	bool wrote = may_write && job_note_write(&record, text, note.requeues);

	job_record_free(&record);
	if (runs_script || !wrote)
		return runs_script || !is_noted;
	clock_sleep_ms(CONFIRM_AFTER_MS);
	return still_has_note(job->leader_id, text);
}
