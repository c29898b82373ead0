/* Node names, gathered one by one and written as a Slurm host list. Starts as {0}. */
#pragma once

#include "policy/policy.h"

struct names {
	const char **items;
	size_t count;
};

/* The name must outlast the list. */
void names_add(struct names *names, const char *name);

/* Sorts the names and drops repeated ones. */
void names_sort(struct names *names);

/* Sorts them too: "cn[001-003,007],io1". */
const char *names_fold(struct names *names, struct arena *arena);

void names_free(struct names *names);
