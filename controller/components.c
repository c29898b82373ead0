#include "controller/components.h"

#include <errno.h>
#include <slurm/slurm_errno.h>

#include "controller/job_record.h"
#include "util/child.h"
#include "util/clock.h"

enum { LOOK_AGAIN_MS = 200 };

static bool others_are_in_prolog(const struct job *job)
{
	struct job_record record;
	bool found = false;

	if (!job_record_load(&record, job->id))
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
	while (others_are_in_prolog(job))
		clock_sleep_ms(LOOK_AGAIN_MS);
}

void components_await(const struct job *job, int64_t deadline_ms)
{
	if (job->is_heterogeneous && job_starts_here(job))
		child_ask(await_in_child, job, deadline_ms - clock_now_ms(), NULL, 0);
}
