/* The environment that this command was started in, which may hold our values from a job and the user's own. */
#pragma once

#include "check/quick.h"

/* Takes our inherited values out of the environment, and adds their names to `removed`, which may be NULL. */
void own_environment_remove_inherited(struct variables *removed);

/* Whether the user has set this one of `ours`, or the `other` that it clashes with. Call after the above. */
bool own_environment_overrides(const struct variables *ours, const char *name, char other[CLASH_NAME_BYTES]);

/* Withholds each of those. */
void own_environment_withhold(struct variables *ours);

/* Adds a finding for each of the user's values that is known not to work, and for a low memlock limit. */
void own_environment_check(struct quick_check *check);
