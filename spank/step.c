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
#include "util/contract.h"
#include "util/file.h"
#include "util/owned.h"
#include "util/text.h"

/* SLURM_BATCH_SCRIPT and SLURM_INTERACTIVE_STEP, which spank.h lacks. */
#define BATCH_STEP 0xfffffffbU
#define INTERACTIVE_STEP 0xfffffffaU

struct step {
	spank_t spank;
	const char *content;
	bool is_launcher, wants_settings, skips_next, has_passed, has_cause_to_warn;
};

static void offer(spank_t spank, char *assignment)
{
	char *name = strsep(&assignment, "=");

	if (assignment)
		environment_offer(spank, name, assignment);
}

/* Files are looked for with the user's rights, which are the effective ones here. */
static bool user_has_any(spank_t spank, const char *names)
{
	char name[OWNED_NAME_BYTES], path[PATH_MAX];

	while (text_next_item(&names, ',', name, sizeof(name))) {
		bool is_file = text_starts(name, "~/");
		const char *value = environment_users_value(spank, is_file ? "HOME" : name);

		if (value && (!is_file || (TEXT_FORMAT(path, "%s%s", value, name + 1) &&
					   faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0)))
			return true;
	}
	return false;
}

static void apply_line(struct step *step, char *line)
{
	bool is_skipped = step->skips_next;
	char *text;

	step->skips_next = false;
	if ((text = text_after_prefix(line, RESULT_OWN))) {
		step->has_passed |= text_equal(text, VERDICT_VARIABLE "=pass");
		offer(step->spank, text);
	} else if (text_equal(line, RESULT_NO_SETTINGS)) {
		step->wants_settings = option_env_is("on");
	} else if ((text = text_after_prefix(line, RESULT_UNLESS))) {
		/* A file is only ever named for a launcher's line, and a home may be slow to reach. */
		step->skips_next = (step->is_launcher || text[0] != '~') && user_has_any(step->spank, text);
	} else if ((text = text_after_prefix(line, RESULT_SET)) ||
		   (text = text_after_prefix(line, step->is_launcher ? RESULT_LAUNCHER : RESULT_TASK))) {
		if (step->wants_settings && !is_skipped)
			offer(step->spank, text);
	} else if (!is_skipped) {
		step->has_cause_to_warn |= warn_as_instructed(step->spank, line, line - step->content);
	}
}

static void apply_lines(spank_t spank, char *content)
{
	struct step step = {.spank = spank, .content = content, .wants_settings = !option_env_is("off")};
	uint32_t id = 0;
	char *rest;

	spank_get_item(spank, S_JOB_STEPID, &id);
	step.is_launcher = id == BATCH_STEP || id == INTERACTIVE_STEP;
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
