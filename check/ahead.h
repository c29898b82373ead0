/*
 * Tries UCX and the other middleware before a job has to, with each set of values that a job on this node may get.
 * A node that runs a trial in its prolog is late for the link test.
 *
 * It may run beside jobs, or on a node that has only just booted. So it opens no device unless something that the
 * passes rest on has changed, and of its probes it keeps only those that pass.
 */
#pragma once

#include "check/quick.h"

enum ahead { AHEAD_NOT_DUE, AHEAD_PASSED, AHEAD_INCOMPLETE };

/* Uses only the policy of `prepared`, and the request's node, state, end and `may_await_link`. */
enum ahead ahead_try(const struct quick_check *prepared, const struct quick_request *request);
