/* Slurm's configuration, from its file. No controller is asked. */
#pragma once

#include <stdbool.h>

/* Whether PrologFlags has Alloc. In doubt, no. */
bool config_prologs_see_whole_job(void);
