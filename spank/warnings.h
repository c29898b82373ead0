/* What a step says on the job's standard error. Each thing is said once, however many steps and tasks follow. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>
#include <sys/types.h>

/* `mark` is where the instruction's RESULT_UNSAID lies in the result file. Each returns whether there is cause. */
bool warn_of_check(spank_t spank, char *text, off_t mark);
bool warn_of_users_value(spank_t spank, char *name_and_rule, off_t mark);
bool warn_of_memlock(spank_t spank, char *least_bytes, off_t mark);

/* Call before inherited variables are removed. */
void warn_of_no_result(spank_t spank);

/* Otherwise only a step's first node speaks of the user's values. */
void warnings_speak_for_group(void);
