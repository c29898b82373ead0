#include "controller/stop.h"

#include <errno.h>
#include <signal.h>
#include <slurm/slurm_errno.h>
#include <sys/param.h>
#include <time.h>

#include "controller/config.h"
#include "controller/job_record.h"
#include "util/clock.h"

enum {
	FIRST_RETRY_MS = 250,
	LONGEST_RETRY_MS = 2000,
	LEAST_MARGIN_S = 4,
	/*
	 * Our count lives in AdminComment. Where a site keeps overwriting
	 * that, all restarts count, past this many.
	 */
	OTHER_RESTARTS = 20,
};

static void note(const struct job_record *record, const char *action, const char *why, int requeues)
{
	char text[640];

	TEXT_FORMAT(text, "%s: %s", action, why);
	job_note_write(record, text, requeues);
}

static enum stop_state cancel(const struct job_record *record, const char *why, int requeues)
{
	const slurm_job_info_t *info = record->info;
	char message[768], id[32];
	/* Once, however often the kill is tried. A process stops only one job. */
	static bool is_told;

	note(record, "cancelled", why, requeues);
	TEXT_FORMAT(message, "fabric-check: %s. The job is cancelled; please submit it again.", why);
	is_told = is_told || slurm_notify_job(info->job_id, message) == SLURM_SUCCESS;
	/* The plain id of an array's last task would name the whole array. */
	if (info->array_task_id != NO_VAL)
		TEXT_FORMAT(id, "%u_%u", info->array_job_id, info->array_task_id);
	else
		TEXT_FORMAT(id, "%u", info->job_id);
	if (slurm_kill_job2(id, SIGKILL, 0, NULL) == SLURM_SUCCESS || errno == ESLURM_ALREADY_DONE)
		return STOP_CANCELLED;
	return STOP_UNREACHABLE;
}

static enum stop_state requeue(const struct job_record *record, bool hold, const char *why, int requeues)
{
	note(record, hold ? "held" : "requeued", why, requeues);
	/* Without JOB_RUNNING this would revive a job that has just been cancelled. */
	if (slurm_requeue(record->info->job_id, JOB_RUNNING | (hold ? JOB_REQUEUE_HOLD : 0)) == SLURM_SUCCESS)
		return hold ? STOP_HELD : STOP_REQUEUED;
	if (errno == ESLURM_DISABLED || errno == ESLURM_BATCH_ONLY)
		return cancel(record, why, hold ? requeues : requeues - 1);
	return STOP_UNREACHABLE;
}

static enum stop_state stop_running(const struct job_record *record, const struct drain_rules *rules,
				    const char *why)
{
	const slurm_job_info_t *info = record->info;
	struct job_note last = job_note_parse(info->admin_comment);
	/* Another of the job's nodes may have counted this very start, and be about to requeue it. */
	bool is_counted = last.start == info->restart_cnt + 1 && text_starts(last.text, "requeued");
	int requeues = last.requeues - is_counted;

	if (!info->batch_flag)
		return cancel(record, why, requeues);
	bool may_have_lost_count = last.site_length > 0 && last.start == 0;

	if (requeues < rules->max_requeues &&
	    !(may_have_lost_count && info->restart_cnt >= rules->max_requeues + OTHER_RESTARTS))
		return requeue(record, false, why, requeues + 1);
	if (rules->exhausted == EXHAUSTED_RUN)
		return STOP_LET_RUN;
	return rules->exhausted == EXHAUSTED_HOLD ? requeue(record, true, why, requeues)
						  : cancel(record, why, requeues);
}

static enum stop_state try_to_stop(const struct job *job, const struct drain_rules *rules, const char *why)
{
	struct job_record record;

	/* Slurm requeues a heterogeneous job only whole, through its leader. */
	if (!job_record_load(&record, job->leader_id))
		return errno == ESLURM_INVALID_JOB_ID ? STOP_ALREADY_STOPPED : STOP_UNREACHABLE;

	bool is_this_start =
		job->restarts == NOT_KNOWN || job->is_heterogeneous || record.info->restart_cnt == job->restarts;
	enum stop_state state = is_this_start && job_record_runs(&record) ? stop_running(&record, rules, why)
									  : STOP_ALREADY_STOPPED;

	job_record_free(&record);
	return state;
}

enum stop_state stop_job(const struct job *job, const struct drain_rules *rules, const char *why,
			 int64_t give_up_ms)
{
	enum stop_state state = try_to_stop(job, rules, why);

	for (int64_t wait_ms = FIRST_RETRY_MS; state == STOP_UNREACHABLE && clock_now_ms() < give_up_ms;
	     wait_ms = MIN(2 * wait_ms, LONGEST_RETRY_MS)) {
		clock_sleep_ms(wait_ms);
		state = try_to_stop(job, rules, why);
	}
	return state;
}

/*
 * The slurmd of 22.05 forgets a job up to two seconds after its credential expires, and Slurm starts a requeued job
 * within one. A node that still knows the job skips its prolog, and Slurm may then drain that healthy node and hold
 * the job. The credential's time runs from each node's epilog, so the margin must cover the site's epilogs too.
 */
void stop_delay_restart(const struct job *job)
{
	long credential_s = config_credential_seconds();
	job_desc_msg_t update;

	if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0))
		return;
	job_update_begin(&update, job->leader_id);
	update.begin_time = time(NULL) + credential_s + MAX(credential_s / 4, LEAST_MARGIN_S);
	slurm_update_job(&update);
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
