/* Applies the prolog's result to a step. Without one the verdict is unknown, and the step runs. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

void step_apply_result(spank_t spank);

bool step_is_batch_script(spank_t spank);
