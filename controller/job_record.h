/* The controller's record of a job. These calls may block or end the process: use a child. */
#pragma once

#include <slurm/slurm.h>

#include "policy/job_plan.h"

struct job_record {
	job_info_msg_t *message; /* for a heterogeneous job's leader, of every component */
	const slurm_job_info_t *info;
	struct slurm_job job; /* outlasts job_record_free */
};

/* `node` is the caller's, or NULL. */
struct slurm_job job_from_slurm(const slurm_job_info_t *info, const char *node);

/*
 * Of this one job, though an array's last task has the id of the whole array. `node` is the caller's, or NULL. Sets
 * errno on failure.
 */
bool job_record_load(struct job_record *record, uint32_t id, const char *node);
void job_record_free(struct job_record *record);

/* NULL on failure. The caller frees it with Slurm's function. */
job_info_msg_t *jobs_load(void);

/* False only if the controller says so. */
bool job_may_be_running(uint32_t id);

/* An update of this one job that so far changes nothing. */
void job_update_begin(job_desc_msg_t *update, uint32_t id);

/*
 * Sets the note's text to "ACTION: WHY" unless `action` is NULL. Where the job's Requeue flag is ours to set or to
 * clear, that goes into the same update, so that no node takes our value for the owner's.
 */
bool job_note_write(const struct job_record *record, struct job_note note, const char *action, const char *why);

/*
 * A pending job's exclusion list goes into one update with the note that says which part is ours, so that the two
 * agree whoever writes last. The update points into `comment`.
 */
void job_update_exclusions(job_desc_msg_t *update, const struct slurm_job *seen, char *list, struct job_note note,
			   char comment[JOB_NOTE_BYTES]);

/* `list` is a host list, or NULL. */
bool host_list_holds(const char *list, const char *name);
