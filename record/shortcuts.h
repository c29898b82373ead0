/* Taking a node's shortcuts back, also one that a check which is still at work is about to leave. */
#pragma once

#include "record/state.h"
#include "util/shortcut/file.h"

void shortcuts_withdraw(const struct state *state);

/* The read whose answer that changes, as it is now. Take it before the check. It points to `path`. */
struct shortcut_item shortcuts_last_withdrawal(const struct state *state, char path[PATH_MAX]);
