/*
 * Stands in for our plugin on the submitting side and passes $UNCHECKED_LEVEL to the prolog as it is, under both
 * names that the prolog reads. Any user can do as much, with their own slurm.conf or with libslurm.
 */
#include <slurm/spank.h>
#include <stdlib.h>

SPANK_PLUGIN(unchecked_option, 1)

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	const char *value = getenv("UNCHECKED_LEVEL");

	(void)argc;
	(void)argv;
	if (!value)
		return -1;
	spank_job_control_setenv(spank, "FABRIC_CHECK_LEVEL", value, 1);
	spank_job_control_setenv(spank, "_SLURM_SPANK_OPTION_fabric_check_fabric_check", value, 1);
	return ESPANK_SUCCESS;
}
