/* The commands that slurmd runs, through the plugin or through Prolog= and Epilog=. */
#include <stdlib.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "prolog/hook.h"
#include "prolog/prolog.h"
#include "util/trust.h"

static int run(const struct options *options,
	       void (*hook)(const struct job *, const char *policy, const char *sysroot))
{
	struct distrust why;
	struct error error;
	struct job job;

	if (!job_from_environment(&job, &error))
		return complain("%s", error.text);
	if (trust_own_program(&why))
		hook(&job, options_policy(options), options->value[OPTION_SYSROOT]);
	else
		hook_log(&job, why.error.text);
	free(job.nodes);
	return 0;
}

int command_prolog(const struct options *options)
{
	return run(options, prolog_run);
}

int command_epilog(const struct options *options)
{
	return run(options, epilog_run);
}
