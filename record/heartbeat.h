/* When the health check last ran. It leaves no record on a node that is busy or out of service. */
#pragma once

#include "record/state.h"

void heartbeat_mark(const struct state *state);

/* For any user. 0 if it has not run since the boot. */
int64_t heartbeat_time(const struct state *state);
