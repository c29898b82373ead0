/*
 * Routes Slurm's callbacks. A failure here would drain the node or lose the job, and only the program may decide on
 * that. So all of them return success whatever happened, unless it asks the epilog to fail.
 */
#include <slurm/spank.h>

#include "spank/environment.h"
#include "spank/launch.h"
#include "spank/option.h"
#include "spank/plugin.h"
#include "spank/result_file.h"
#include "spank/step.h"
#include "util/job_files.h"

SPANK_PLUGIN(fabric_check, 1)

int slurm_spank_init(spank_t spank, NO_ARGUMENTS)
{
	option_register(spank);
	return ESPANK_SUCCESS;
}

int slurm_spank_init_post_opt(spank_t spank, NO_ARGUMENTS)
{
	if (spank_context() == S_CTX_REMOTE)
		result_file_open(spank);
	else
		option_pass_to_scripts(spank);
	if (spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR)
		environment_pass_users_config();
	return ESPANK_SUCCESS;
}

int slurm_spank_job_prolog(spank_t spank, int argc, char **argv)
{
	option_pass_to_program(spank);
	/* If the program never gets to run, an earlier start's result must not stand for this one. */
	job_files_remove(this_node(), this_job(spank));
	launch_program("prolog", argc, argv);
	return ESPANK_SUCCESS;
}

/* The first callback whose messages reach the user, and one that the extern step does not get. */
int slurm_spank_user_init(spank_t spank, NO_ARGUMENTS)
{
	step_apply_result(spank);
	return ESPANK_SUCCESS;
}
