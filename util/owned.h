/*
 * Tells our variables from the user's. A step inherits values that we set on another node, or for another job.
 * One variable therefore lists ours, each with a hash of its value: what still matches is ours to replace.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* srun passes SLURM_ variables on whatever --export says, so the list goes wherever one of its values does. */
#define OWNED_VARIABLE "SLURM_FABRIC_CHECK_OWNED"

enum { OWNED_MOST_BYTES = 49152, OWNED_NAME_BYTES = 128 };

void owned_add(char list[OWNED_MOST_BYTES], const char *name, const char *value);
bool owned_holds(const char *list, const char *name, const char *value);

/* Copies the name at `*list` and moves past it; false at the end. */
bool owned_next(const char **list, char name[OWNED_NAME_BYTES]);
