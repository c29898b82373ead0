#include "controller/job_record.h"

#include <errno.h>
#include <stdlib.h>

static struct slurm_job job_from_slurm(const slurm_job_info_t *info)
{
	uint32_t base = info->job_state & JOB_STATE_BASE;

	return (struct slurm_job){
		.is_pending = base == JOB_PENDING,
		.is_running = base == JOB_RUNNING,
		.is_suspended = base == JOB_SUSPENDED,
		.is_batch = info->batch_flag,
		.restarts = info->restart_cnt,
		.note = job_note_parse(info->admin_comment),
	};
}

bool job_record_load(struct job_record *record, uint32_t id)
{
	*record = (struct job_record){0};
	if (slurm_load_job(&record->message, id, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < record->message->record_count; i++)
		if (record->message->job_array[i].job_id == id)
			record->info = &record->message->job_array[i];
	if (record->info) {
		record->job = job_from_slurm(record->info);
		return true;
	}
	job_record_free(record);
	errno = ESLURM_INVALID_JOB_ID;
	return false;
}

void job_record_free(struct job_record *record)
{
	slurm_free_job_info_msg(record->message);
	*record = (struct job_record){.job = record->job};
}

bool job_may_be_running(uint32_t id)
{
	struct job_record record;

	if (!job_record_load(&record, id))
		return errno != ESLURM_INVALID_JOB_ID;
	job_record_free(&record);
	return job_has_nodes(&record.job);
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

bool job_note_write(const struct job_record *record, const char *action, const char *why, int requeues)
{
	char text[sizeof(record->job.note.text)];
	job_desc_msg_t update;

	TEXT_FORMAT(text, "%s: %s", action, why);
	job_update_begin(&update, record->info->job_id);
	update.admin_comment =
		job_note_replace(record->info->admin_comment, text, record->job.restarts + 1, requeues);

	bool written = slurm_update_job(&update) == SLURM_SUCCESS;

	free(update.admin_comment);
	return written;
}
