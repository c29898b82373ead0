/* A job that starts again, perhaps after we stopped it. */
#pragma once

#include "controller/actor.h"

/*
 * On its batch host, fills `line` with what its owner should read, and clears a Requeue flag that a prolog of ours
 * set and could not clear. Otherwise `line` is empty. Makes no call for a job's first start.
 */
void restarted_job_explain(const struct actor *actor, char *line, size_t size);
