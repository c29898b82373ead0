/* What a step prints on the job's standard error. Each warning is printed once, however many steps and tasks
 * follow. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>
#include <sys/types.h>

/* Takes a line of the result file and where it lies. Returns whether it found cause to turn a pass into a warning.
 */
bool warn_as_instructed(spank_t spank, char *line, off_t offset);

/* Call before inherited variables are removed. */
void warn_of_no_result(spank_t spank);
