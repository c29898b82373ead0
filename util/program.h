/*
 * Runs a program of the site's: no shell, a fixed environment, and for root only from a path that root can trust.
 * Looking at that path can block, so call it in a child.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct program_request {
	const char *const *words;     /* the path and its arguments; ends with NULL */
	const char *const *variables; /* NAME=VALUE, beside PATH; ends with NULL, or is NULL */
	const char *input;	      /* may be NULL */
	int64_t deadline_ms;	      /* its process group is killed then, or when we are, and not waited for */
	char *output;		      /* may be NULL; starts zeroed, and gets as much of its output as fits */
	size_t output_size;
};

struct program_result {
	enum program_end {
		PROGRAM_NOT_RUN,
		PROGRAM_REFUSED,
		PROGRAM_EXITED,
		PROGRAM_CRASHED,
		PROGRAM_TIMED_OUT
	} end;
	int status;	/* with PROGRAM_EXITED */
	char text[256]; /* printable: then its first line of output, or else of errors; otherwise what went wrong */
};

struct program_result program_run(const struct program_request *request);
