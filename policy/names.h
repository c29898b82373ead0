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

/* "cn[001-003,007],io1" */
const char *names_fold(const struct names *names, struct arena *arena);

void names_free(struct names *names);
