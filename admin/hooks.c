/* The commands that slurmd runs, through the plugin or through Prolog= and Epilog=. */
#include <stdio.h>

#include "admin/commands.h"
#include "prolog/prolog.h"

static bool find_job(struct job *job)
{
	struct error error;

	if (job_from_environment(job, &error))
		return true;
	fprintf(stderr, "fabric-check: %s\n", error.text);
	return false;
}

int command_prolog(const struct options *options)
{
	struct job job;

	if (!find_job(&job))
		return EXIT_USAGE;
	prolog_run(&job, options_policy(options), options->value[OPTION_SYSROOT]);
	job_free(&job);
	return 0;
}

int command_epilog(const struct options *options)
{
	struct job job;

	if (!find_job(&job))
		return EXIT_USAGE;
	epilog_run(&job, options_policy(options), options->value[OPTION_SYSROOT]);
	job_free(&job);
	return 0;
}
