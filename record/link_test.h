/* What a node remembers of its link tests, until it reboots. */
#pragma once

#include "policy/meeting.h"
#include "record/state.h"

struct meetings link_test_load(const struct state *state);
void link_test_store(const struct state *state, const struct meetings *meetings);

/* Whether it has taken part in one, and has not missed one after another since. */
bool link_test_has_met(const struct state *state);
