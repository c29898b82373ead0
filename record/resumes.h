/* When the health check last resumed this node. The next drain's reason takes them along through a reboot. */
#pragma once

#include "policy/reason.h"
#include "record/state.h"

struct resumes resumes_load(const struct state *state);
void resumes_store(const struct state *state, const struct resumes *resumes);
