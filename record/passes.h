/*
 * The probes that have ever passed on this node (see policy/proof.h). They lie beside the records, and so outlast a
 * reboot. A child does each read and write. A copy among the node's state spares the disk.
 */
#pragma once

#include "policy/proof.h"
#include "record/state.h"

/* Empty where the disk does not answer by the deadline, or root can't trust the file. */
struct passes passes_load(const struct state *state, int64_t deadline_ms);

/* Touches the disk only for one that is new. */
void passes_store(const struct state *state, const struct passes *more);
