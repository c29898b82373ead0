/* A job that starts again, perhaps after we stopped it. */
#pragma once

#include "controller/actor.h"
#include "policy/job_note.h"

struct restart {
	char line[JOB_NOTE_BYTES]; /* what its owner should read; only on its batch host */
	bool has_no_requeue_left;  /* so it runs even if one of its nodes has no port left */
};

/* Also clears a Requeue flag that a prolog of ours set and could not clear. Makes no call for a job's first start.
 */
struct restart restart_read(const struct actor *actor);
