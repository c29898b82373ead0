/* Applies the prolog's result file to a step. Without one the verdict is unknown, and the step runs. */
#pragma once

#include <slurm/spank.h>

/* While we are root, and before any container hides the file. */
void step_open_result(spank_t spank);
void step_apply_result(spank_t spank);
void step_remove_result(spank_t spank);
