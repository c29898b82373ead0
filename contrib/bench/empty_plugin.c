/* The least that a plugin with a prolog can be. */
#include <slurm/spank.h>

SPANK_PLUGIN(empty, 1)

int slurm_spank_job_prolog(spank_t spank, int argc, char **argv)
{
	(void)spank;
	(void)argc;
	(void)argv;
	return ESPANK_SUCCESS;
}
