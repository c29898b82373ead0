/* Preloaded before libslurm, for what one small cluster can't be made to do at a given moment. */
#include <dlfcn.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/library.h"

#define FOLDER "/srv/cluster/"

/* Leaves its name in the folder, and waits for the file `go` there. */
static void meet(const char *folder, const char *node)
{
	char path[256];

	snprintf(path, sizeof(path), FOLDER "%s/%s", folder, node);
	mkdir(path, 0755);
	snprintf(path, sizeof(path), FOLDER "%s/go", folder);
	while (access(path, F_OK) != 0)
		usleep(20000);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): Slurm's
/* As a job's origin does in a federation. Its arguments differ among Slurm's releases. */
int ignore_requeue(void) __asm__("slurm_requeue");
int ignore_requeue(void)
{
	return SLURM_SUCCESS;
}

/* Lets a test have many nodes drain themselves at one moment, and stall the controller just after. */
int slurm_update_node(update_node_msg_t *message)
{
	struct {
		LIBRARY_MEMBER(slurm_update_node)
	} real;
	bool is_raced = message->node_state == NODE_STATE_DRAIN && access(FOLDER "before-drain", F_OK) == 0;

	library_find(RTLD_NEXT, "slurm_update_node", &real.slurm_update_node);
	if (is_raced)
		meet("before-drain", message->node_names);

	int status = real.slurm_update_node(message);

	if (is_raced)
		meet("after-drain", message->node_names);
	return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
