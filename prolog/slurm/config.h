/* What Slurm is set up with. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* From its file: no controller is asked. In doubt, all is empty. */
struct slurm_setup {
	bool prologs_see_whole_job; /* PrologFlags has Alloc */
	char munge_socket[128];
};

struct slurm_setup config_read(void);

/* AuthInfo's cred_expire. Only after slurm_init. */
long config_credential_seconds(void);

/* Asks the controller, and may block or end the process: use a child. */
bool config_node_address(const char *node, char *address, size_t size);
