/* The commands that act on the node: those that slurmd runs, and `resume`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "controller/own_node.h"
#include "prolog/health.h"
#include "prolog/hook.h"
#include "prolog/prolog.h"
#include "util/trust.h"

static bool program_is_trusted(const struct job *job)
{
	struct distrust why;

	if (trust_own_program(&why))
		return true;
	hook_log(job, why.error.text);
	return false;
}

static int run_job_hook(const struct options *options, enum hook hook)
{
	const char *sysroot = options->value[OPTION_SYSROOT];
	struct error error;
	struct job job;
	int status = 0;

	if (!job_from_environment(&job, &error))
		return complain("%s", error.text);

	bool is_trusted = program_is_trusted(&job);

	if (is_trusted && hook == HOOK_PROLOG)
		prolog_run(&job, options_policy(options), sysroot);
	else if (is_trusted)
		status = epilog_run(&job, options_policy(options), sysroot);
	free(job.nodes);
	return status;
}

int command_prolog(const struct options *options)
{
	return run_job_hook(options, HOOK_PROLOG);
}

int command_epilog(const struct options *options)
{
	return run_job_hook(options, HOOK_EPILOG);
}

/* A verdict, or -1 after a usage error. */
static int run_health(const struct options *options, bool is_by_admin)
{
	const char *sysroot = options->value[OPTION_SYSROOT];
	char line[1400], resolved[PATH_MAX];
	struct health_request request = {options_node(options),
					 options_policy(options),
					 sysroot && realpath(sysroot, resolved) ? resolved : sysroot,
					 is_by_admin,
					 options->value[OPTION_REPAIRED] != NULL,
					 options->value[OPTION_PREPARE] != NULL};
	struct error error = {""};

	/* The name becomes part of the paths that are written. */
	if (geteuid() != 0)
		error_set(&error, "run this as root, on the node itself; fabric-check check is for any user");
	else if (strchr(request.node, '/'))
		error_set(&error, "'%s' is no node's name", request.node);
	if (error.text[0] || !node_is_this_machine(request.node, &error)) {
		complain("%s", error.text);
		return -1;
	}
	if (!program_is_trusted(&(struct job){0}))
		return VERDICT_UNKNOWN;

	enum verdict verdict = health_run(&request, line, sizeof(line));

	puts(line);
	return (int)verdict;
}

/* NHC would take any other status for its cue to drain the node, outside our budget and under its own reason. */
int command_health(const struct options *options)
{
	return run_health(options, false) < 0 ? EXIT_USAGE : 0;
}

int command_resume(const struct options *options)
{
	int verdict = run_health(options, true);

	return verdict < 0 ? EXIT_USAGE : verdict;
}
