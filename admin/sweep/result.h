/* What a sweep has learnt from its jobs. All their text is foreign, and is made printable. */
#pragma once

#include <json-c/json.h>

#include "controller/sweep_job.h"

enum { MOST_JOB_MESSAGES = 10 };

struct job_result {
	const char *partition;
	uint32_t id;	   /* 0 if Slurm made no job */
	const char *nodes; /* NULL if it did not start */
	bool got_prolog;
	json_object *pairs;			 /* as `pairs --json` prints it; NULL if nothing was tested */
	const char *matrix;			 /* as `pairs` prints it */
	const char *messages[MOST_JOB_MESSAGES]; /* of srun and of the tasks */
	size_t message_count;
};

/* A node that failed. */
struct node_note {
	const char *node, *text;
};

struct node_notes {
	struct node_note *items;
	size_t count;
};

struct sweep_result {
	struct sweep sweep;
	int64_t time;
	struct job_result *jobs; /* the last is the one that runs */
	size_t job_count;
	struct node_notes drained; /* by Slurm's word, with the reason */
	struct node_notes kept;	   /* in spite of --drain, and why */
	struct error trouble;	   /* why it ended early */
};

struct job_result *result_add_job(struct sweep_result *result, const struct sweep_job *job);

/* A line of the last job's standard error that is no progress. */
void result_add_error_line(struct sweep_result *result, char *line);

/* Takes in the last job's end. `view` is from after it, and may be empty. */
void result_end_job(struct sweep_result *result, const struct sweep_job *job, struct sweep_run *run,
		    const struct sweep_view *view);

enum verdict result_verdict(const struct sweep_result *result);
void result_free(struct sweep_result *result);

/* NULL unless the object has a text by that key. */
const char *result_text(json_object *object, const char *key);

void result_print(const struct sweep_result *result, bool with_matrices);
json_object *result_json(const struct sweep_result *result);
