/* The job that `why` is asked about: each of its starts, and what we noted on it. It points into the rows. */
#pragma once

#include "policy/epilog_note.h"
#include "policy/job_note.h"
#include "policy/names.h"
#include "policy/why/slurm_rows.h"

enum { MOST_COMPONENTS = 128 };

struct job_start {
	int64_t began, ended; /* `ended` is 0 while it runs */
	const char *state;    /* Slurm's word; empty if only the records know of it */
	struct names nodes;   /* of all components */
	bool is_completing;   /* so `nodes` may lack some */
};

struct why_job {
	char label[48];
	uint32_t ids[MOST_COMPONENTS];
	size_t id_count;
	const struct slurm_row *row;	/* the latest of the job, or of its first component; NULL without Slurm */
	const struct slurm_row *layout; /* the step or the job whose tasks tell where a rank ran; may be NULL */
	size_t other_failed_tasks;	/* of its array, where the caller named no task */
	struct job_start *starts;	/* the earliest first; none if it has never run, or Slurm has forgotten */
	size_t start_count;
	struct job_note note;
	struct epilog_note *epilog_notes;
	size_t epilog_note_count;
};

/*
 * Rows of the database come first, and the controller's, which are newer, after them. A whole array stands for its
 * first task that failed, and a component for its whole job. False if no row is of that job.
 */
bool why_job_from_rows(const struct slurm_rows *rows, const char *label, struct why_job *job);

/* Whose end a user most likely wonders about: the last that failed within a day, or else the last. May be NULL. */
const struct slurm_row *why_job_choose(const struct slurm_rows *rows, int64_t now);

struct job_start *why_job_add_start(struct why_job *job, int64_t began);
bool why_job_has_id(const struct why_job *job, uint32_t id);

/* The note is "ACTION: NODE: CODE MESSAGE". Returns what follows the node, or NULL if it names none. */
const char *why_job_noted_node(const struct why_job *job, char node[LONGEST_NODE_NAME]);

/* INT64_MAX / 2 for one that still runs. */
int64_t job_start_end(const struct job_start *start);

void why_job_free(struct why_job *job);
