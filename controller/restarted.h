/* A job that starts again, perhaps after we stopped it. */
#pragma once

#include "controller/actor.h"
#include "policy/job_note.h"

struct restart {
	char line[JOB_NOTE_BYTES]; /* what its owner should read; only on its batch host */
	bool has_used_up_its_wait; /* so it runs even if one of its nodes has no link */
};

/* Also clears a Requeue flag that a prolog of ours set and could not clear. Makes no call for a job's first start.
 */
struct restart restart_read(const struct actor *actor);
