/* The file through which the prolog tells the plugin what the job's tasks get on this node. */
#pragma once

#include "policy/variables.h"
#include "util/error.h"

/* `warning` may be empty. */
bool result_write(const char *node, uint32_t job_id, const struct variables *variables, const char *warning,
		  struct error *error);
void result_remove(const char *node, uint32_t job_id);
