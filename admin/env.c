/* Prints this node's settings for processes that Slurm did not start: ranks started over ssh, and containers. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "admin/own_environment.h"
#include "record/result.h"
#include "util/file.h"
#include "util/owned.h"

static bool read_settings(const char *path, struct variables *variables)
{
	struct error ignored;
	size_t size;
	char *content = file_read_whole(path, RESULT_MOST_BYTES, &size, &ignored), *rest;

	if (!content)
		return false;
	for (char *line = strtok_r(content, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		const char *name = strsep(&line, "=");

		variables_set(variables, name, line);
	}
	free(content);
	return true;
}

/* Another user's job gets the same answer as one that is not here. */
static bool read_job_settings(const char *job_id, struct variables *variables, struct error *error)
{
	char path[PATH_MAX];
	int64_t id;

	if (!text_to_number(job_id, 10, UINT32_MAX, &id))
		return error_set(error, "'%s' is no job id", job_id);
	TEXT_FORMAT(path, JOB_FOLDER_FORMAT "/" JOB_SETTINGS_FILE, (unsigned)id);
	return state_may_read(STATE_DIRECTORY, error) &&
	       (read_settings(path, variables) || error_set(error, "job %s has no settings on this node", job_id));
}

/* ssh passes on no job id, but a user who has one job on the node leaves no doubt. */
static bool read_only_jobs_settings(struct variables *variables)
{
	const char *only = NULL;
	struct error ignored;
	glob_t found = {0};
	size_t count = 0;

	if (state_may_read(STATE_DIRECTORY, &ignored))
		glob(RUNNING_FOLDER "/*", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		if (access(found.gl_pathv[i], R_OK) == 0) {
			only = found.gl_pathv[i];
			count++;
		}
	}

	bool has_read = count == 1 && read_settings(only, variables);

	globfree(&found);
	return has_read;
}

/* Without the trial of UCX: this may run once for every rank. */
static enum verdict check_afresh(const struct options *options, struct variables *variables)
{
	struct quick_request request = options_quick_request(options);
	struct quick_check check;

	request.skips_ucx = true;
	if (!request.job_nodes)
		request.job_nodes = getenv("SLURM_JOB_NODELIST");
	quick_prepare(&check, options_policy(options), request.node);
	quick_run(&check, &request);
	quick_conclude(&check, LEVEL_QUICK);

	const struct finding *worst = findings_worst(&check.judgement.findings);
	enum verdict verdict = findings_verdict(&check.judgement.findings);
	const char *registry = variables_get(&check.variables, "DAT_OVERRIDE");

	if (worst)
		complain("%s: %s: %s", request.node, code_table[worst->code].name, worst->message);
	/* Only a prolog writes it, and libdat takes a missing file for an empty registry. */
	if (registry && text_equal(registry, NODE_DAT_CONF) && access(registry, R_OK) != 0)
		variables_set(&check.variables, "DAT_OVERRIDE", NULL);
	*variables = check.variables;
	check.variables = (struct variables){0};
	quick_free(&check);
	return verdict;
}

static bool is_overridden(const struct variables *ours, const char *name)
{
	char other[CLASH_NAME_BYTES];

	return own_environment_overrides(ours, name, other);
}

static void print_export(const char *name, const char *value)
{
	printf("export %s='", name);
	for (; *value; value++)
		if (*value == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*value);
	puts("';");
}

/* Each ends with a semicolon, so that an eval without quotes works too. */
static void print_for_shell(const struct variables *variables, const struct variables *inherited)
{
	static char owned[OWNED_MOST_BYTES];

	for (size_t i = 0; i < inherited->count; i++)
		if (text_is_identifier(inherited->items[i].name))
			printf("unset %s;\n", inherited->items[i].name);
	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++) {
		if (text_is_identifier(at->name) && !is_overridden(variables, at->name)) {
			print_export(at->name, at->value);
			owned_add(owned, at->name, at->value);
		}
	}
	/* So that a later srun replaces these on other nodes. */
	print_export(OWNED_VARIABLE, owned);
}

static void print_plain(const struct variables *variables)
{
	for (const struct variable *at = variables->items; at < variables->items + variables->count; at++) {
		const char *users = getenv(at->name);

		if (users ? !strchr(users, '\n') : !is_overridden(variables, at->name))
			printf("%s=%s\n", at->name, users ? users : at->value);
	}
}

/* Those of the job that this runs in, or of the caller's only one here, unless an option asks for a check. */
static bool read_implied_settings(const struct options *options, struct variables *variables)
{
	struct error ignored;

	if (options->value[OPTION_POLICY] || options->value[OPTION_SYSROOT] || options->value[OPTION_NODE] ||
	    options->value[OPTION_JOB_NODES])
		return false;

	const char *job = getenv("SLURM_JOB_ID");

	return job ? read_job_settings(job, variables, &ignored) : read_only_jobs_settings(variables);
}

int command_env(const struct options *options)
{
	const char *job = options->value[OPTION_JOB];
	struct variables variables = {0}, inherited = {0};
	enum verdict verdict = VERDICT_PASS;
	struct error error;

	if (job && !read_job_settings(job, &variables, &error))
		return complain("%s", error.text);
	own_environment_remove_inherited(&inherited);
	if (!job && !read_implied_settings(options, &variables))
		verdict = check_afresh(options, &variables);
	if (options->value[OPTION_PLAIN])
		print_plain(&variables);
	else
		print_for_shell(&variables, &inherited);
	variables_free(&variables);
	variables_free(&inherited);
	/* A warning must not stop a script under set -e. */
	return verdict == VERDICT_WARN ? 0 : (int)verdict;
}
