/* A plugin whose one callback does nothing. */
#include <slurm/spank.h>

#ifndef CALLBACK
#define CALLBACK slurm_spank_job_prolog
#endif

SPANK_PLUGIN(empty, 1)

int CALLBACK(spank_t spank, int argc, char **argv)
{
	(void)spank;
	(void)argc;
	(void)argv;
	return ESPANK_SUCCESS;
}
