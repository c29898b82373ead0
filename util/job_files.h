#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Removes all that a prolog left for a job on a node. */
void job_files_remove(const char *node, uint32_t job_id);

/* Whether another job has a result on the node: whether it runs there, or, for root, is being checked. */
bool job_files_of_others_exist(const char *node, uint32_t job_id);
