/*
 * Chooses the one node that prints a job's warning, so that a cause common to a thousand nodes makes one line.
 * A node speaks if, after a wait that grows with its rank, the job's AdminComment has no note of this start, and
 * its own note then survives. In doubt it speaks. So does the batch host, as its script may start no other step.
 */
#pragma once

#include "policy/job.h"

enum { WARN_ONCE_DEADLINE_MS = 3000 };

bool warn_once_claim(const struct job *job, const char *why);
