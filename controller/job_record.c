#include "controller/job_record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

#define NOTE_PREFIX "fabric-check: "
#define NOTE_START " [start "
#define NOTE_REQUEUES ", requeues "

bool job_record_load(struct job_record *record, uint32_t id)
{
	*record = (struct job_record){0};
	if (slurm_load_job(&record->message, id, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < record->message->record_count; i++)
		if (record->message->job_array[i].job_id == id)
			record->info = &record->message->job_array[i];
	if (!record->info) {
		job_record_free(record);
		errno = ESLURM_INVALID_JOB_ID;
	}
	return record->info != NULL;
}

void job_record_free(struct job_record *record)
{
	slurm_free_job_info_msg(record->message);
	*record = (struct job_record){0};
}

bool job_record_is(const struct job_record *record, enum job_states state)
{
	return (record->info->job_state & JOB_STATE_BASE) == state;
}

bool job_record_runs(const struct job_record *record)
{
	return job_record_is(record, JOB_RUNNING) || job_record_is(record, JOB_SUSPENDED);
}

bool job_may_be_running(uint32_t id)
{
	struct job_record record;

	if (!job_record_load(&record, id))
		return errno != ESLURM_INVALID_JOB_ID;

	bool runs = job_record_runs(&record);

	job_record_free(&record);
	return runs;
}

void job_update_begin(job_desc_msg_t *update, uint32_t id)
{
	slurm_init_job_desc_msg(update);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
	update->step_id.job_id = id;
#else
	update->job_id = id;
#endif
}

static int small_number(const char *text, char **end)
{
	long number = strtol(text, end, 10);

	return number < 0 || number > UINT16_MAX ? 0 : (int)number;
}

static const char *find_last(const char *text, const char *part, const char *before)
{
	const char *last = NULL;

	for (; text && (text = strstr(text, part)) && (!before || text + strlen(part) <= before); text++)
		last = text;
	return last;
}

struct job_note job_note_parse(const char *comment)
{
	const char *counts = find_last(comment, NOTE_START, NULL), *ours = find_last(comment, NOTE_PREFIX, counts);
	struct job_note note = {.site_length = comment ? strlen(comment) : 0};
	char *end;

	if (!counts || !ours)
		return note;

	const char *text = ours + strlen(NOTE_PREFIX);
	int start = small_number(counts + strlen(NOTE_START), &end);

	if (!text_starts(end, NOTE_REQUEUES))
		return note;
	note.start = start;
	note.requeues = small_number(end + strlen(NOTE_REQUEUES), &end);
	TEXT_FORMAT(note.text, "%.*s", (int)(counts - text), text);
	/* What the site added after our note is its own, so then the next note goes after all of it. */
	if (text_equal(end, "]"))
		note.site_length = (size_t)(ours - comment);
	return note;
}

bool job_note_write(const struct job_record *record, const char *text, int requeues)
{
	const char *old = record->info->admin_comment ? record->info->admin_comment : "";
	size_t kept = job_note_parse(old).site_length, size = kept + strlen(text) + 128;
	char *comment = memory_new(size, 1);
	job_desc_msg_t update;

	text_format(comment, size, "%.*s%s" NOTE_PREFIX "%s" NOTE_START "%d" NOTE_REQUEUES "%d]", (int)kept, old,
		    kept && old[kept - 1] != ' ' ? " " : "", text, record->info->restart_cnt + 1, requeues);
	job_update_begin(&update, record->info->job_id);
	update.admin_comment = comment;

	bool written = slurm_update_job(&update) == SLURM_SUCCESS;

	free(comment);
	return written;
}
