/*
 * The controller's record of a job, and our note in its AdminComment:
 *
 *     fabric-check: requeued: cn007: port-down mlx5_0:1 is Down/Polling, want Active [start 1, requeues 1]
 *
 * The note tells a batch job's owner why, and is the only memory that follows a job from node to node.
 */
#pragma once

#include <slurm/slurm.h>

#include "util/text.h"

struct job_record {
	job_info_msg_t *message;
	const slurm_job_info_t *info;
};

/* Of this one job, though an array's last task has the id of the whole array. Sets errno on failure. */
bool job_record_load(struct job_record *record, uint32_t id);
void job_record_free(struct job_record *record);
bool job_record_is(const struct job_record *record, enum job_states state);

/* Or is suspended. */
bool job_record_runs(const struct job_record *record);

/* False only if the controller says so. */
bool job_may_be_running(uint32_t id);

/* An update of this one job that so far changes nothing. */
void job_update_begin(job_desc_msg_t *update, uint32_t id);

struct job_note {
	size_t site_length; /* of the site's own text, which comes before ours */
	char text[640];	    /* empty if there is no note */
	int start;	    /* the job's restart count when it was written, plus one */
	int requeues;	    /* by us */
};

struct job_note job_note_parse(const char *comment);

/* Keeps the site's text that the record has. */
bool job_note_write(const struct job_record *record, const char *text, int requeues);
