#include "controller/stop.h"

#include <errno.h>
#include <signal.h>
#include <slurm/slurm_errno.h>
#include <sys/param.h>
#include <time.h>

#include "controller/call.h"
#include "controller/config.h"
#include "controller/job_record.h"
#include "controller/stand_ins.h"
#include "util/clock.h"
#include "util/file.h"

enum { FIRST_RETRY_MS = 250, LONGEST_RETRY_MS = 2000, LEAST_MARGIN_S = 4 };
/* While slurmctld or munged restarts, calls are made again, until this share of the time is left for the drain. */
enum { LEFT_FOR_DRAIN_SHARE = 5 };

struct stop {
	const struct actor *actor;
	const struct action_request *request;
	struct slurm_setup setup;
	struct job_record record;
	struct stop_plan plan;
	bool may_cancel, owner_is_told;
	int out;
};

static bool names_bad_node(const struct action_request *request, const char *required)
{
	for (size_t i = 0; required && i < request->bad_node_count; i++)
		if (request->bad_nodes[i].is_avoided && host_list_holds(required, request->bad_nodes[i].node))
			return true;
	return false;
}

/* A reservation that can't be read may be about to end. */
static int64_t reservation_end(const char *name)
{
	reserve_info_msg_t *all = NULL;
	int64_t end = 0;

	if (!call_succeeded(slurm_load_reservations(0, &all), "load the reservations"))
		return time(NULL);
	for (uint32_t i = 0; i < all->record_count; i++)
		if (text_list_holds(name, ',', all->reservation_array[i].name))
			end = MAX(end, all->reservation_array[i].end_time);
	slurm_free_reservation_info_msg(all);
	return end;
}

/* The first speaks for all. */
static bool can_spare_bad_nodes(const struct stop *stop, const slurm_job_info_t *job)
{
	for (size_t i = 0; i < stop->request->bad_node_count; i++)
		if (stop->request->bad_nodes[i].is_avoided)
			return job_has_stand_ins(job, stop->actor->job, stop->request->bad_nodes[i].node);
	return true;
}

static void read_demands(struct stop *stop)
{
	const struct job *job = stop->actor->job;
	struct slurm_job *seen = &stop->record.job;

	for (uint32_t i = 0; i < stop->record.message->record_count; i++) {
		const slurm_job_info_t *part = &stop->record.message->job_array[i];

		if (part != stop->record.info && !job->is_heterogeneous)
			continue;
		int64_t end = part->resv_name && seen->is_batch ? reservation_end(part->resv_name) : 0;

		seen->has_deadline |= part->deadline && part->deadline != (time_t)NO_VAL;
		seen->names_bad_node |= names_bad_node(stop->request, part->req_nodes);
		seen->reservation_needs_node |= end && part->job_id == job->id && !can_spare_bad_nodes(stop, part);
		if (end && (!seen->reservation_end || end < seen->reservation_end))
			seen->reservation_end = end;
	}
}

static void make_plan(struct stop *stop)
{
	stop->plan = stop_plan(&(struct stop_case){stop->actor->job, &stop->record.job, stop->request->fault,
						   stop->actor->policy, &stop->setup, time(NULL)});
}

static enum stop_state cancel(struct stop *stop)
{
	const slurm_job_info_t *info = stop->record.info;
	char message[DESCRIPTION_BYTES + 80], id[32];

	job_note_write(&stop->record, stop->plan.note, "cancelled", stop->request->stop_why);
	TEXT_FORMAT(message, "fabric-check: %s. The job is cancelled; please submit it again.",
		    stop->request->stop_why);
	stop->owner_is_told = stop->owner_is_told || call_succeeded(slurm_notify_job(info->job_id, message),
								    "notify job %u", info->job_id);
	/* The plain id of an array's last task would name the whole array. */
	if (info->array_task_id != NO_VAL)
		TEXT_FORMAT(id, "%u_%u", info->array_job_id, info->array_task_id);
	else
		TEXT_FORMAT(id, "%u", info->job_id);
	if (call_succeeded(slurm_kill_job2(id, SIGKILL, 0, NULL), "cancel job %s", id) ||
	    errno == ESLURM_ALREADY_DONE)
		return STOP_CANCELLED;
	return STOP_UNREACHABLE;
}

/*
 * The slurmd of 22.05 forgets a job up to two seconds after its credential expires, and Slurm starts a requeued job
 * within one. A node that still knows the job skips its prolog, and Slurm may then drain that healthy node and hold
 * the job. The credential's time runs from each node's epilog, so a start time of ours needs a margin for those
 * too.
 */
static int start_delay_s(const struct stop *stop, enum stop_state state)
{
	int credential_s = stop->setup.requeue_delay_s - 1;
	bool needs_margin = state == STOP_REQUEUED && SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0);

	if (state != STOP_DELAYED && !needs_margin)
		return 0;
	return MAX(stop->plan.delay_s, credential_s + MAX(credential_s / 4, LEAST_MARGIN_S));
}

static void answer(const struct stop *stop, enum stop_state state)
{
	struct stop_result result = {state, start_delay_s(stop, state)};

	file_write_all(stop->out, &result, sizeof(result));
}

/*
 * In a federation Slurm passes the requeue to the job's origin, which reports success and does nothing. So the job
 * is read again, and its note and its Requeue flag are left as is true.
 */
static enum stop_state read_back(struct stop *stop, enum stop_state state)
{
	struct job_record now;

	if (!job_record_load(&now, stop->record.info->job_id, NULL))
		return state;

	struct job_note note = now.job.note;
	bool runs = job_has_nodes(&now.job) && now.job.restarts == stop->record.job.restarts;

	note.was_forced = false;
	if (runs) {
		note.requeues = stop->plan.note.requeues - (stop->plan.step != STOP_HELD);
		job_note_write(&now, note, "warned", stop->request->stop_why);
	} else if (now.job.note.was_forced) {
		job_note_write(&now, note, NULL, NULL);
	}
	job_record_free(&now);
	if (!runs)
		return stop->plan.step;
	return stop_state_stops(state) ? STOP_REQUEUE_IGNORED : state;
}

static enum stop_state requeue(struct stop *stop)
{
	uint32_t id = stop->record.info->job_id;
	enum stop_state state = stop->plan.step;

	/* Without JOB_RUNNING this would revive a job that has just been cancelled. */
	if (!call_succeeded(slurm_requeue(id, JOB_RUNNING | (state == STOP_HELD ? JOB_REQUEUE_HOLD : 0)),
			    "requeue job %u", id))
		state = errno == ESLURM_DISABLED || errno == ESLURM_BATCH_ONLY ? STOP_NOT_REQUEUEABLE
									       : STOP_UNREACHABLE;
	answer(stop, state);
	return read_back(stop, state);
}

static bool plan_requeues(const struct stop *stop)
{
	return stop->plan.step == STOP_REQUEUED || stop->plan.step == STOP_DELAYED || stop->plan.step == STOP_HELD;
}

static enum stop_state try_to_stop(struct stop *stop)
{
	const struct job *job = stop->actor->job;

	/* Slurm requeues a heterogeneous job only whole, through its leader. */
	if (!job_record_load(&stop->record, job->leader_id, job->node))
		return errno == ESLURM_INVALID_JOB_ID ? STOP_ALREADY_STOPPED : STOP_UNREACHABLE;
	read_demands(stop);
	make_plan(stop);
	if (plan_requeues(stop) && !stop->record.job.note.is_the_sites &&
	    !job_note_write(&stop->record, stop->plan.note, stop->plan.step == STOP_HELD ? "held" : "requeued",
			    stop->request->stop_why)) {
		stop->record.job.refuses_updates = true;
		make_plan(stop);
	}

	enum stop_state state = plan_requeues(stop)					? requeue(stop)
				: stop->plan.step == STOP_CANCELLED && stop->may_cancel ? cancel(stop)
											: stop->plan.step;

	job_record_free(&stop->record);
	return state;
}

void stop_job(const struct actor *actor, const struct action_request *request, bool may_cancel, int64_t end_ms,
	      int out)
{
	struct stop stop = {.actor = actor,
			    .request = request,
			    .setup = config_current(),
			    .may_cancel = may_cancel,
			    .out = out};
	int64_t give_up_ms = end_ms - (end_ms - clock_now_ms()) / LEFT_FOR_DRAIN_SHARE;
	enum stop_state state = try_to_stop(&stop);

	for (int64_t wait_ms = FIRST_RETRY_MS; state == STOP_UNREACHABLE && clock_now_ms() + wait_ms < give_up_ms;
	     wait_ms = MIN(2 * wait_ms, LONGEST_RETRY_MS)) {
		clock_sleep_ms(wait_ms);
		state = try_to_stop(&stop);
	}
	answer(&stop, state);
}

void stop_set_start_time(const struct job *job, int delay_s)
{
	job_desc_msg_t update;

	job_update_begin(&update, job->leader_id);
	update.begin_time = time(NULL) + delay_s;
	call_succeeded(slurm_update_job(&update), "set the start time of job %u", job->leader_id);
}
