/*
 * A plugin that logs when prologs and epilogs begin and end. It is listed once before fabric-check and once after:
 *
 *     required witness.so FOLDER begin|end
 *
 * While FOLDER/NODE.trap exists, that node's next prolog renames it to NODE.caught, and waits until that is gone.
 */
#include <slurm/spank.h>

#include "events.h"

SPANK_PLUGIN(witness, 1)

enum { POLL_US = 20000, MOST_POLLS = 3000 };

static void wait_if_trapped(const char *folder)
{
	char trap[PATH_MAX], caught[PATH_MAX];

	snprintf(trap, sizeof(trap), "%s/%s.trap", folder, variable("SLURMD_NODENAME"));
	snprintf(caught, sizeof(caught), "%s/%s.caught", folder, variable("SLURMD_NODENAME"));
	if (rename(trap, caught) < 0)
		return;
	note(folder, "caught", "prolog");
	for (int i = 0; i < MOST_POLLS && access(caught, F_OK) == 0; i++)
		usleep(POLL_US);
}

int slurm_spank_job_prolog(spank_t spank, int argc, char **argv)
{
	(void)spank;
	(void)argc;
	if (strcmp(argv[1], "begin") == 0)
		wait_if_trapped(argv[0]);
	note(argv[0], argv[1], "prolog");
	return ESPANK_SUCCESS;
}

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
	(void)spank;
	(void)argc;
	note(argv[0], argv[1], "epilog");
	return ESPANK_SUCCESS;
}
