/* Keeps a requeued job away from a node that stays in service, by the job's own exclusion list. */
#pragma once

#include "policy/job.h"

/* Does nothing unless the job is pending, and would still fit its partition without the node. */
bool exclude_node(const struct job *job, const char *node);
