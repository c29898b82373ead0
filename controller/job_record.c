#include "controller/job_record.h"

#include <errno.h>
#include <string.h>

#include "controller/call.h"

struct slurm_job job_from_slurm(const slurm_job_info_t *info, const char *node)
{
	uint32_t base = info->job_state & JOB_STATE_BASE;
	struct slurm_job job = {
		.is_pending = base == JOB_PENDING,
		.is_running = base == JOB_RUNNING,
		.is_suspended = base == JOB_SUSPENDED,
		.is_batch = info->batch_flag,
		.is_completing = info->job_state & JOB_COMPLETING,
		.is_held = info->priority == 0 && info->state_reason == WAIT_HELD_USER && info->state_desc &&
			   strstr(info->state_desc, "requeued in held state"),
		.is_in_prolog = info->state_reason == WAIT_PROLOG,
		.script_is_here =
			node && info->batch_flag && info->batch_host && text_equal(info->batch_host, node),
		.may_requeue = info->requeue,
		.is_cron = info->bitflags & CRON_JOB,
		.restarts = info->restart_cnt,
		.submit_time = info->submit_time,
		.start_time = info->eligible_time,
		.time_limit_s = info->time_limit >= NO_VAL ? 0 : info->time_limit * INT64_C(60),
		.note = job_note_parse(info->admin_comment),
	};

#ifdef STEPMGR_ENABLED
	job.has_step_manager = info->bitflags & STEPMGR_ENABLED;
#endif
	return job;
}

bool job_record_load(struct job_record *record, uint32_t id, const char *node)
{
	*record = (struct job_record){0};
	if (!call_succeeded(slurm_load_job(&record->message, id, SHOW_ALL | SHOW_LOCAL), "load job %u", id))
		return false;
	for (uint32_t i = 0; i < record->message->record_count; i++)
		if (record->message->job_array[i].job_id == id)
			record->info = &record->message->job_array[i];
	if (record->info) {
		record->job = job_from_slurm(record->info, node);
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

job_info_msg_t *jobs_load(void)
{
	job_info_msg_t *message = NULL;

	call_succeeded(slurm_load_jobs(0, &message, SHOW_ALL | SHOW_LOCAL), "load all jobs");
	return message;
}

bool job_may_be_running(uint32_t id)
{
	struct job_record record;

	if (!job_record_load(&record, id, NULL))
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

bool job_note_write(const struct job_record *record, struct job_note note, const char *action, const char *why)
{
	char comment[JOB_NOTE_BYTES];
	job_desc_msg_t update;

	if (record->job.note.is_the_sites)
		return false;
	if (action)
		TEXT_FORMAT(note.text, "%s: %s", action, why);
	job_note_format(&note, comment);
	job_update_begin(&update, record->info->job_id);
	update.admin_comment = comment;
	/* Also over a note of that, which another node may have written since the job was read. */
	if (note.was_forced || record->job.note.was_forced || (record->job.is_batch && !record->job.may_requeue))
		update.requeue = note.was_forced;
	return call_succeeded(slurm_update_job(&update), "write our note on job %u", record->info->job_id);
}

void job_update_exclusions(job_desc_msg_t *update, const struct slurm_job *seen, char *list, struct job_note note,
			   char comment[JOB_NOTE_BYTES])
{
	update->exc_nodes = list;
	if (note.is_the_sites || !note.text[0])
		return;
	/* The requeue is over, and the node that forced it may be clearing the flag just now. */
	if (note.was_forced || (seen->is_batch && !seen->may_requeue))
		update->requeue = 0;
	note.was_forced = false;
	job_note_format(&note, comment);
	update->admin_comment = comment;
}

bool host_list_holds(const char *list, const char *name)
{
	struct error ignored;
	struct hosts *hosts = list ? hosts_parse(list, &ignored) : NULL;
	bool holds = hosts && hosts_find(hosts, name) >= 0;

	hosts_free(hosts);
	return holds;
}
