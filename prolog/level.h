/* Which check a job gets on the nodes of one group. */
#pragma once

#include "prolog/job.h"

/* Sets `remark` where that is not what the job asked for. */
enum level level_choose(const struct job *job, const struct settings *settings, const char **remark);
