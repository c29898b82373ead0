/* A plugin whose prolog does nothing, and as empty_epilog.so whose epilog does nothing too. */
#include <slurm/spank.h>

#define UNUSED __attribute__((unused))

SPANK_PLUGIN(empty, 1)

int slurm_spank_job_prolog(UNUSED spank_t spank, UNUSED int argc, UNUSED char **argv)
{
	return ESPANK_SUCCESS;
}

#ifdef WITH_epilog
int slurm_spank_job_epilog(UNUSED spank_t spank, UNUSED int argc, UNUSED char **argv)
{
	return ESPANK_SUCCESS;
}
#endif
