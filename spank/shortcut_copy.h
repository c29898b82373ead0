/* Gives this job the files of a shortcut that holds. They all lie in /run. */
#pragma once

#include "util/shortcut/file.h"
#include "util/shortcut/holes.h"

/* Leaves in `values` what its record needs. */
bool shortcut_copy(const struct shortcut *shortcut, struct hole_values *values);
