#pragma once

#include "check/quick.h"
#include "policy/job.h"

/* For the prolog, after its own transfers: stores the counters that the epilog compares with. */
void epilog_prepare(const struct job *job, const struct quick_check *check, const struct state *state,
		    const char *sysroot);
