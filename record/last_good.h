/*
 * The text of the last policy under which the node passed. It lies beside the records, and so outlasts a reboot.
 * A child does each read and write. A note among the node's state says which policy it is, and spares the disk.
 */
#pragma once

#include "record/state.h"

/* By the policy's hash. False after a reboot, until the next pass. */
bool last_good_is(const struct state *state, uint64_t hash);

/* Does nothing if it is that one already, or if this has failed lately. False only where it fails now. */
bool last_good_store(const struct state *state, uint64_t hash, const char *text, size_t size, struct error *error);

/* NULL if there is none, or none that root can trust, or none in time. The caller frees the text. */
char *last_good_load(const char *node, int64_t deadline_ms, size_t *size);
