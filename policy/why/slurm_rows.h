/*
 * What Slurm says of jobs and steps, in the form that `sacct --parsable` prints. The controller's answer is written
 * in the same form, so that one reader serves both.
 */
#pragma once

#include "util/memory.h"
#include "util/text.h"

/* Ends each field. No name or path has it, unless its owner wants to be misread. */
#define ROW_DELIMITER "\x1f"

/* In the order of struct slurm_row. sacct has the last two from Slurm 24.05 on. */
#define ROW_FIELDS "JobID,JobIDRaw,State,Start,End,NTasks,NodeList,AdminComment,SystemComment,User,JobName,WorkDir"
#define ROW_PATH_FIELDS ",StdOut,StdErr"

/* After the state, from the controller. */
#define ROW_COMPLETING " completing"

/* In place of the path, for srun and salloc. */
#define ROW_NO_OUTPUT "(terminal)"

/* One start of a job, of an array's task or of a heterogeneous job's component; or one of its steps. */
struct slurm_row {
	const char *label;    /* 4711, 4711_3, 4711+1, or one of those with .STEP */
	uint32_t id;	      /* as its prolog and epilog know it */
	const char *state;    /* one word */
	int64_t began, ended; /* 0 until it has */
	int tasks;	      /* or 0 */
	const char *nodes;    /* empty without any */
	const char *admin_comment, *system_comment;
	/* The owner's texts, as they came. The paths have their patterns, and are empty where Slurm keeps none. */
	const char *user, *name, *work_dir, *output, *errors;

	/* From the label. */
	uint32_t family;	 /* the id of its array or heterogeneous job, or its own */
	int64_t task, component; /* may be NOT_KNOWN */
	bool is_step;

	bool is_completing; /* `nodes` then has only those whose epilog is not over */
};

struct slurm_rows {
	struct slurm_row *items;
	size_t count;
};

/* Appends the rows of `text`, which is cut up and must outlast them. Skips what is no row. */
void slurm_rows_parse(char *text, struct slurm_rows *rows);

/* "4711", "4711_3" or "4711+1" into a row's `family`, `task` and `component`. False for anything else. */
bool slurm_row_read_label(const char *label, struct slurm_row *row);

/* It has ended, and neither well nor to be started again. */
bool slurm_row_has_failed(const struct slurm_row *row);

/* The file that the batch script wrote to, by sbatch's rules for `pattern`, which may be empty. */
bool slurm_row_output_path(const struct slurm_row *row, const char *pattern, const char *batch_host, char *path,
			   size_t size);
