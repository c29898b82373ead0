/* Every call to the controller goes through this, so that no error of Slurm's is dropped. */
#pragma once

#include "util/child.h"
#include "util/error.h"
#include "util/text.h"

/* True if the call that returned `status` succeeded. The format says what it was for. Leaves errno alone. */
bool call_succeeded(int status, const char *format, ...) PRINTF_LIKE(2);

/*
 * Runs calls in a child, and takes the first `size` bytes of its answer, which the caller frees. NULL, with the
 * reason, if there are none. The rest stays in the child's output.
 */
void *call_in_child(struct child *child, child_work *work, void *context, int allowed_ms, size_t size,
		    struct error *error);
