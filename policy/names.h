/* Node names, each once and in natural order, to be written as a Slurm host list. Starts as {0}. */
#pragma once

#include "policy/hosts.h"
#include "util/memory.h"

struct names {
	char **items;
	size_t count;
};

/* Keeps a copy. False if the name was there already. */
bool names_add(struct names *names, const char *name);

/* For many names in any order: append them, and sort before any other use. Sorting drops repeats. */
const char *names_append(struct names *names, const char *name);
void names_sort(struct names *names);

/* The name's place, or names->count. */
size_t names_find(const struct names *names, const char *name);

/* Calls `visit` with the place of each name that `hosts` holds, perhaps twice. Its time grows with the shorter. */
void names_visit_among(const struct names *names, struct hosts *hosts, void (*visit)(void *context, size_t place),
		       void *context);

/* "cn[001-003,007],io1" */
const char *names_fold(const struct names *names, struct arena *arena);

void names_free(struct names *names);
