#pragma once

#include <stdint.h>

/* Removes all that a prolog left for a job on a node: its result and its folder. */
void job_files_remove(const char *node, uint32_t job_id);
