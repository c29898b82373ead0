/* What Slurm is set up with. */
#pragma once

#include "record/state.h"

struct slurm_setup {
	bool is_known;		    /* otherwise the rest is as the manual says to set it up */
	bool prologs_see_whole_job; /* PrologFlags has Alloc */
	char munge_socket[128];
};

/*
 * From its file: no controller is asked. A job's nodes must come to the same answer, so where the file can't be
 * read in time, the last answer on this node serves. `state` may be NULL.
 */
struct slurm_setup config_read(const struct state *state);

/* AuthInfo's cred_expire. Only after slurm_init. */
long config_credential_seconds(void);

/* Asks the controller, and may block or end the process: use a child. */
bool config_node_address(const char *node, char *address, size_t size);
