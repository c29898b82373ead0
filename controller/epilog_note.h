/*
 * Notes an epilog's finding on its job, in Slurm's database; see policy/epilog_note.h.
 *
 * Neither the job nor the node waits for it, and the controller is not called. When a switch fails under a large
 * job, its nodes take turns by their rank, and all but the first few only read that the comment is full.
 */
#pragma once

#include "controller/actor.h"
#include "policy/finding.h"

/* Returns at once. Does nothing where Slurm has no database. */
void epilog_note_start(const struct actor *actor, const struct finding *finding);
