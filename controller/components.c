#include "controller/components.h"

#include <errno.h>
#include <slurm/slurm_errno.h>
#include <sys/param.h>

#include "controller/job_record.h"
#include "util/child.h"
#include "util/clock.h"

enum { FIRST_WAIT_MS = 100, LONGEST_WAIT_MS = 2000 };

static bool others_are_in_prolog(const struct job *job)
{
	struct job_record record;
	bool found = false;

	if (!job_record_load(&record, job->id, NULL))
		return errno != ESLURM_INVALID_JOB_ID;
	/* The leader's id loads every component. */
	for (uint32_t i = 0; i < record.message->record_count; i++) {
		const slurm_job_info_t *other = &record.message->job_array[i];

		found |= other != record.info && other->state_reason == WAIT_PROLOG;
	}
	found &= record.job.is_batch && job_has_nodes(&record.job);
	job_record_free(&record);
	return found;
}

static void await_in_child(void *job, int out)
{
	(void)out;
	slurm_init(NULL);
	for (int64_t wait_ms = FIRST_WAIT_MS; others_are_in_prolog(job);
	     wait_ms = MIN(2 * wait_ms, LONGEST_WAIT_MS))
		clock_sleep_ms(wait_ms);
}

void components_await(const struct job *job, int64_t deadline_ms)
{
	if (job->is_heterogeneous && job_starts_here(job))
		child_ask(await_in_child, job, deadline_ms - clock_now_ms(), NULL, 0);
}
