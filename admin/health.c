/* The commands that may bring a node back. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "prolog/health.h"
#include "prolog/hook.h"
#include "util/trust.h"

static int run(const struct options *options, bool is_admins_word)
{
	const char *sysroot = options->value[OPTION_SYSROOT];
	char line[1400], resolved[PATH_MAX];
	struct health_request request = {options_node(options), options_policy(options),
					 sysroot && realpath(sysroot, resolved) ? resolved : sysroot,
					 is_admins_word};
	struct distrust why;

	if (geteuid() != 0)
		return complain("run this as root, on the node itself; fabric-check check is for any user");
	/* It becomes part of the paths that are written. */
	if (strchr(request.node, '/'))
		return complain("'%s' is no node's name", request.node);
	if (!trust_own_program(&why)) {
		hook_log(&(struct job){0}, why.error.text);
		return VERDICT_UNKNOWN;
	}

	enum verdict verdict = health_run(&request, line, sizeof(line));

	puts(line);
	return (int)verdict;
}

/* NHC would take any other status for its cue to drain the node, outside our budget and under its own reason. */
int command_health(const struct options *options)
{
	run(options, false);
	return geteuid() == 0 ? 0 : EXIT_USAGE;
}

int command_resume(const struct options *options)
{
	return run(options, true);
}
