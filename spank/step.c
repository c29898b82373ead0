#include "spank/step.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/environment.h"
#include "spank/option.h"
#include "spank/result_file.h"
#include "spank/warnings.h"
#include "util/child.h"
#include "util/clash.h"
#include "util/config_files.h"
#include "util/contract.h"
#include "util/file.h"
#include "util/text.h"

/* SLURM_BATCH_SCRIPT and SLURM_INTERACTIVE_STEP, which spank.h lacks. */
#define BATCH_STEP 0xfffffffbU
#define INTERACTIVE_STEP 0xfffffffaU

struct step {
	spank_t spank;
	const char *content;
	char config[CONFIG_BYTES]; /* what the user's own files set */
	bool is_launcher, wants_settings, skips_next, has_passed, has_cause_to_warn;
};

static const char *value_in_files(const struct step *step, const char *name)
{
	static char value[CONFIG_VALUE_BYTES];

	return config_get(step->config, name, value);
}

static void offer(const struct step *step, char *assignment)
{
	char *name = strsep(&assignment, "=");

	if (assignment && !value_in_files(step, name))
		environment_offer(step->spank, name, assignment);
}

/* A file is looked for with the user's rights, which are the effective ones here. */
static bool user_has_file(spank_t spank, const char *below_home)
{
	const char *home = environment_users_value(spank, "HOME");
	char path[PATH_MAX];

	return home && TEXT_FORMAT(path, "%s%s", home, below_home) &&
	       faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0;
}

static const char *users_value(const void *context, const char *name)
{
	const struct step *step = context;

	/* A file is only ever named for a launcher's line, and a home may be slow to reach. */
	if (text_starts(name, "~/"))
		return step->is_launcher && user_has_file(step->spank, name + 1) ? "" : NULL;
	if (text_starts(name, RESULT_IN_FILES))
		return value_in_files(step, name + strlen(RESULT_IN_FILES));

	const char *value = environment_users_value(step->spank, name);

	return value ? value : value_in_files(step, name);
}

static void apply_line(struct step *step, char *line)
{
	bool is_skipped = step->skips_next;
	char *text;

	step->skips_next = false;
	if ((text = text_after_prefix(line, RESULT_OWN))) {
		step->has_passed |= text_equal(text, VERDICT_VARIABLE "=pass");
		offer(step, text);
	} else if (text_equal(line, RESULT_NO_SETTINGS)) {
		step->wants_settings = option_env_is("on");
	} else if ((text = text_after_prefix(line, RESULT_UNLESS))) {
		step->skips_next = clash_find(text, users_value, step, (char[CLASH_NAME_BYTES]){0});
	} else if ((text = text_after_prefix(line, RESULT_SET)) ||
		   (text = text_after_prefix(line, step->is_launcher ? RESULT_LAUNCHER : RESULT_TASK))) {
		if (step->wants_settings && !is_skipped)
			offer(step, text);
	} else if (!is_skipped) {
		step->has_cause_to_warn |= warn_as_instructed(step->spank, line, line - step->content);
	}
}

static uint32_t id_of_step(spank_t spank)
{
	uint32_t id = 0;

	spank_get_item(spank, S_JOB_STEPID, &id);
	return id;
}

bool step_is_batch_script(spank_t spank)
{
	return id_of_step(spank) == BATCH_STEP;
}

static void apply_lines(spank_t spank, char *content)
{
	struct step step = {.spank = spank, .content = content, .wants_settings = !option_env_is("off")};
	char *rest;

	if (spank_getenv(spank, USER_CONFIG_VARIABLE, step.config, sizeof(step.config)) != ESPANK_SUCCESS)
		step.config[0] = '\0';
	step.is_launcher = step_is_batch_script(spank) || id_of_step(spank) == INTERACTIVE_STEP;
	for (char *line = strtok_r(content, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		apply_line(&step, line);
	if (step.has_passed && step.has_cause_to_warn)
		environment_offer(spank, VERDICT_VARIABLE, "warn");
}

static void answer_if_switched_off(void *context, int out)
{
	(void)context;
	if (access(OFF_SWITCH, F_OK) == 0)
		file_write_all(out, "", 1);
}

void step_apply_result(spank_t spank)
{
	char *content = result_file_read();

	if (!content && !child_ask(answer_if_switched_off, NULL, OFF_SWITCH_MS, &(char){0}, 1))
		warn_of_no_result(spank);
	environment_remove_inherited(spank);
	spank_unsetenv(spank, VERDICT_VARIABLE);
	spank_unsetenv(spank, LEVEL_VARIABLE);
	if (content) {
		apply_lines(spank, content);
	} else {
		environment_offer(spank, VERDICT_VARIABLE, "unknown");
		environment_offer(spank, LEVEL_VARIABLE, "off");
	}
	free(content);
	result_file_close();
}
