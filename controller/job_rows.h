/* What `why` asks the controller. Each runs in a child with a deadline; the answers' texts lie in the arena. */
#pragma once

#include "policy/why/nodes.h"
#include "util/error.h"

/*
 * Appends the rows of that job, with all tasks of its array or all its components; or with 0 those of all the
 * caller's jobs. A job that the controller has forgotten has no row, which is no failure.
 */
bool job_rows_ask(uint32_t id, struct arena *arena, struct slurm_rows *rows, struct error *error);

/* Fills in what the controller says of these nodes, with one call. */
bool job_nodes_ask(struct why_nodes *nodes);
