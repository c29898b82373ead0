#include "controller/stop.h"

#include <errno.h>
#include <signal.h>
#include <slurm/slurm_errno.h>
#include <sys/param.h>
#include <time.h>

#include "controller/config.h"
#include "controller/job_record.h"
#include "util/clock.h"

enum { FIRST_RETRY_MS = 250, LONGEST_RETRY_MS = 2000, LEAST_MARGIN_S = 4 };

static enum stop_state cancel(const struct job_record *record, const char *why, int requeues)
{
	const slurm_job_info_t *info = record->info;
	char message[768], id[32];
	/* Once, however often the kill is tried. A process stops only one job. */
	static bool is_told;

	job_note_write(record, "cancelled", why, requeues);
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
	job_note_write(record, hold ? "held" : "requeued", why, requeues + !hold);
	/* Without JOB_RUNNING this would revive a job that has just been cancelled. */
	if (slurm_requeue(record->info->job_id, JOB_RUNNING | (hold ? JOB_REQUEUE_HOLD : 0)) == SLURM_SUCCESS)
		return hold ? STOP_HELD : STOP_REQUEUED;
	if (errno == ESLURM_DISABLED || errno == ESLURM_BATCH_ONLY)
		return cancel(record, why, requeues);
	return STOP_UNREACHABLE;
}

static enum stop_state try_to_stop(const struct job *job, const struct drain_rules *rules, const char *why)
{
	struct job_record record;

	/* Slurm requeues a heterogeneous job only whole, through its leader. */
	if (!job_record_load(&record, job->leader_id))
		return errno == ESLURM_INVALID_JOB_ID ? STOP_ALREADY_STOPPED : STOP_UNREACHABLE;

	struct stop_plan plan = stop_plan(job, &record.job, rules);

	if (plan.step == STOP_CANCELLED)
		plan.step = cancel(&record, why, plan.requeues);
	else if (plan.step == STOP_REQUEUED || plan.step == STOP_HELD)
		plan.step = requeue(&record, plan.step == STOP_HELD, why, plan.requeues);
	job_record_free(&record);
	return plan.step;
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
	long credential_s = config_current().requeue_delay_s - 1;
	job_desc_msg_t update;

	if (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0))
		return;
	job_update_begin(&update, job->leader_id);
	update.begin_time = time(NULL) + credential_s + MAX(credential_s / 4, LEAST_MARGIN_S);
	slurm_update_job(&update);
}
