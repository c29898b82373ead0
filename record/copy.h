/*
 * `records.copy_to`: a node mirrors its records, its cables' ends and its last good policy in FOLDER/NODE, on a
 * shared file system.
 *
 * Only the copier touches that file system. Nobody waits for it, and a lock that it keeps while it is blocked
 * allows no second one. A node that has lost its files, as at a stateless boot, first gets the copy's back. So all
 * else reads the node's own folder alone, and a new boot never overwrites what an earlier one left.
 */
#pragma once

#include "record/state.h"

/* Returns at once. `folder` may be NULL. What is not urgent waits until the last copier is five minutes old. */
void copy_start(const struct state *state, const char *folder, bool is_urgent);

/* Whether the node has what the copy held. It reads the records' disk, so use a child. */
bool copy_is_restored(const char *node);

/* Starts the copier unless that is so, and waits for it a little, but not for one that was there before. */
void copy_await_restore(const struct state *state, const char *folder, int64_t deadline_ms);

/* The copier's work, which can block. */
bool copy_now(const struct state *state, const char *folder, struct error *error);
