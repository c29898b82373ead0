/* Sets variables for a step without touching the user's own. */
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

/* Call first: from then on, whatever is set and was not offered is the user's. */
void environment_remove_inherited(spank_t spank);

/* NULL unless the user has set it. Valid until the next call. */
const char *environment_users_value(spank_t spank, const char *name);

/* Does nothing if the user has set the variable. */
void environment_offer(spank_t spank, const char *name, const char *value);

/* In srun, sbatch and salloc, as the user: tells the job's steps what the user's own files set. */
void environment_pass_users_config(void);
