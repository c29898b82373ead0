/*
 * Sets variables for a step without touching the user's own.
 *
 * A step inherits the values that we set on another node, or for another job. One variable therefore lists ours,
 * each with a hash of its value: what still matches is ours to remove, and anything else is the user's.
 */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

bool environment_has(spank_t spank, const char *name);
void environment_remove_inherited(spank_t spank);

/* False if the user has set the variable. */
bool environment_offer(spank_t spank, const char *name, const char *value);
