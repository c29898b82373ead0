/*
 * Our note in a job's AdminComment:
 *
 *     fabric-check: requeued: cn007: port-down mlx5_0:1 is Down/Polling, want Active [start 1, requeues 1]
 *
 * It tells a batch job's owner why, and is the only memory that follows a job from node to node.
 */
#pragma once

#include "util/text.h"

struct job_note {
	size_t site_length; /* of the site's own text, which comes before ours */
	char text[640];	    /* empty if there is no note */
	int start;	    /* the job's restart count when it was written, plus one */
	int requeues;	    /* by us */
};

struct job_note job_note_parse(const char *comment);

/* The comment with this as its note, and with the site's text. The caller frees it. */
char *job_note_replace(const char *comment, const char *text, int start, int requeues);
