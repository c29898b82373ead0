/*
 * Our note in a job's AdminComment:
 *
 *     fabric-check: requeued: cn007: port-down mlx5_0:1 is Down/Polling, want Active [start 1, requeues 1]
 *
 * It tells a batch job's owner why, and is the only memory that follows a job from node to node. Where they apply,
 * {excluded=HOSTLIST}, {since=SECONDS} and {requeue=0} stand before the counts. A comment with other text is the
 * site's, and stays as it is. Sites parse this format, so the code has no colon after it in the comment. It has one
 * in `text`, which people read.
 */
#pragma once

#include "util/text.h"

struct job_note {
	char text[640];	    /* "ACTION: WHY"; empty if there is no note */
	char excluded[512]; /* the part of its exclusion list that is ours */
	int start;	    /* the job's restart count when it was written, plus one */
	int requeues;	    /* by us */
	int64_t since;	    /* when we first requeued it; 0 until its second requeue */
	bool was_forced;    /* we have set its Requeue flag, and must clear it again */
	bool is_the_sites;  /* the comment; the rest is then empty */
};

struct job_note job_note_parse(const char *comment);

enum { JOB_NOTE_BYTES = 1280 };

void job_note_format(const struct job_note *note, char buffer[JOB_NOTE_BYTES]);

/* What the owner of a job that now starts should read; empty unless we stopped its last start. */
void job_note_explain(const struct job_note *note, int restarts, char *buffer, size_t size);
