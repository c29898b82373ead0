/*
 * Sorts byte strings as memcmp does and drops repeats, in a few MiB however many there are. The rest waits in
 * nameless files under $TMPDIR, or /var/tmp. Starts as {0}.
 */
#pragma once

#include <stdio.h>

#include "util/error.h"

struct sorter {
	char *chunk;
	size_t used;
	struct sorter_item *items;
	size_t count;
	struct sorter_run *runs;
	size_t run_count;
	int failure; /* the first errno */
};

typedef void sorter_visitor(void *context, const char *bytes, size_t size);

void sorter_add(struct sorter *sorter, const void *bytes, size_t size);

/* Visits all in order, and frees the sorter. */
bool sorter_finish(struct sorter *sorter, sorter_visitor *visit, void *context, struct error *error);
