/* The controller's record of a job. These calls may block or end the process: use a child. */
#pragma once

#include <slurm/slurm.h>

#include "policy/job_plan.h"

struct job_record {
	job_info_msg_t *message;
	const slurm_job_info_t *info;
	struct slurm_job job; /* outlasts job_record_free */
};

/* Of this one job, though an array's last task has the id of the whole array. Sets errno on failure. */
bool job_record_load(struct job_record *record, uint32_t id);
void job_record_free(struct job_record *record);

/* False only if the controller says so. */
bool job_may_be_running(uint32_t id);

/* An update of this one job that so far changes nothing. */
void job_update_begin(job_desc_msg_t *update, uint32_t id);

/* "ACTION: WHY". Keeps the site's text that the record has. */
bool job_note_write(const struct job_record *record, const char *action, const char *why, int requeues);
