/* What Slurm is set up with. */
#pragma once

#include "policy/slurm_setup.h"
#include "record/state.h"

/*
 * From its file: no controller is asked. A job's nodes must come to the same answer, so where the file can't be
 * read in time, the last answer on this node serves. `state` may be NULL.
 */
struct slurm_setup config_read(const struct state *state);

/* The same, but up to a minute old: a large slurm.conf takes longer to parse than a check takes. */
struct slurm_setup config_recent(const struct state *state);

/* Without one, libslurm would wait a minute for it, or look for a controller in DNS. Can block. */
bool config_has_file(void);

/* Only after slurm_init. */
struct slurm_setup config_current(void);
