/* The callback that only fabric_check.so has. */
#include <slurm/spank.h>
#include <stdlib.h>

#include "spank/launch.h"
#include "spank/option.h"
#include "spank/plugin.h"
#include "spank/result_file.h"
#include "util/contract.h"
#include "util/job_files.h"

const bool plugin_has_epilog = true;

int slurm_spank_job_epilog(spank_t spank, int argc, char **argv)
{
	option_pass_to_program(spank);

	int status = launch_program("epilog", argc, argv);

	/* In case the program did not. */
	job_files_remove(this_node(), this_job(spank));
	/* Slurm ignores what an optional plugin returns. For a required one's error it ends this process just so.
	 */
	if (status == EXIT_FAIL_EPILOG)
		exit(EXIT_FAILURE);
	return ESPANK_SUCCESS;
}
