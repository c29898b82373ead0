#include "spank/option.h"

#include <stdlib.h>
#include <strings.h>

#include "util/array.h"
#include "util/contract.h"

enum { OPTION_LEVEL, OPTION_ENV };

static int on_option(int which, const char *value, int remote);

static struct job_option {
	struct spank_option spank;
	const char *control;
	const char *const *choices;
	const char *chosen;
} options[] = {
	{.spank = {"fabric-check", "quick|full|off",
		   "How to check the RDMA fabric before the job; quick by default.", 1, OPTION_LEVEL, on_option},
	 .control = CONTROL_PREFIX CONTROL_LEVEL,
	 .choices = (const char *const[]){"quick", "full", "off", LEVEL_OF_SWEEP, NULL}},
	{.spank = {"fabric-env", "on|off", "Whether to export the validated fabric settings; on by default.", 1,
		   OPTION_ENV, on_option},
	 .control = CONTROL_PREFIX CONTROL_ENV,
	 .choices = (const char *const[]){"on", "off", NULL}},
};

/* Returns our own copy, so that no text of the user's travels on. */
static const char *find_choice(const struct job_option *option, const char *value)
{
	for (size_t i = 0; value && option->choices[i]; i++)
		if (strcasecmp(value, option->choices[i]) == 0)
			return option->choices[i];
	return NULL;
}

static int on_option(int which, const char *value, int remote)
{
	struct job_option *option = &options[which];

	option->chosen = find_choice(option, value);
	/* On a node, an error would fail the step and could drain the node. */
	if (option->chosen || remote)
		return 0;
	slurm_error("fabric-check: --%s takes %s, not '%.40s'", option->spank.name, option->spank.arginfo,
		    value ? value : "");
	return -1;
}

void option_register(spank_t spank)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		spank_option_register(spank, &options[i].spank);
}

void option_pass_to_scripts(spank_t spank)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (options[i].chosen)
			spank_job_control_setenv(spank, options[i].control + sizeof(CONTROL_PREFIX) - 1,
						 options[i].chosen, 1);
}

void option_pass_to_program(spank_t spank)
{
	for (size_t i = 0; i < COUNT_OF(options); i++) {
		char *value = NULL;

		spank_option_getopt(spank, &options[i].spank, &value);

		/* The variable may be there already, and then holds whatever a submitter's own client put in it. */
		const char *choice = find_choice(&options[i], value ? value : getenv(options[i].control));

		if (choice)
			setenv(options[i].control, choice, 1);
		else
			unsetenv(options[i].control);
	}
}

bool option_env_is(const char *choice)
{
	return options[OPTION_ENV].chosen && strcasecmp(options[OPTION_ENV].chosen, choice) == 0;
}
