#pragma once

#include "check/quick.h"
#include "policy/job.h"
#include "record/baseline.h"

/* For the prolog, after its own transfers: stores the counters that the epilog compares with. The caller frees the
 * ports. */
struct baseline epilog_prepare(const struct job *job, const struct quick_check *check, const struct state *state,
			       const char *sysroot);
