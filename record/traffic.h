/* The sample that a job's prolog leaves for its epilog. */
#pragma once

#include "policy/job.h"
#include "policy/traffic.h"

void traffic_store(const struct job *job, const struct traffic_sample *sample);

/* NULL if there is none. The caller frees it. */
struct traffic_sample *traffic_load(const struct job *job);
