/*
 * Chooses the one node that prints a job's warning. A node prints it if, after a wait that grows with its rank, the
 * job's AdminComment has no note of this start, and its own note then survives. In doubt it prints.
 */
#pragma once

#include "policy/job.h"

bool warn_once_claim(const struct job *job, const char *why, int64_t end_ms);
