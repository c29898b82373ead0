/* The callback that only fabric_check_prolog.so has. prolog/leftovers.h removes the files that it does not. */
#include <slurm/spank.h>

#include "spank/plugin.h"
#include "spank/result_file.h"
#include "spank/step.h"
#include "util/job_files.h"

const bool plugin_has_epilog = false;

/* A job ends with its batch script, and Slurm starts it again only once this process is gone. */
int slurm_spank_exit(spank_t spank, NO_ARGUMENTS)
{
	if (spank_context() == S_CTX_REMOTE && step_is_batch_script(spank))
		job_files_remove(this_node(), this_job(spank));
	return ESPANK_SUCCESS;
}
