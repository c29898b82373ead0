/* A document that goes to standard output, or replaces a file in one step and keeps who may read it. */
#pragma once

#include <stdio.h>

struct output {
	FILE *stream;
	const char *path;
	char *text;
	size_t size;
};

/* The path may be NULL or "-". */
void output_open(struct output *output, const char *path);

/* Returns the command's exit status. */
int output_close(struct output *output);
