#include "spank/environment.h"

#include <stdlib.h>

#include "spank/light_child.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/config_files.h"
#include "util/file.h"
#include "util/owned.h"

enum { HOME_DEADLINE_MS = 2000 };

/* The kernel's limit on one variable. */
static char users_value[128 * 1024];
static char owned[OWNED_MOST_BYTES];

void environment_remove_inherited(spank_t spank)
{
	char name[OWNED_NAME_BYTES];

	if (spank_getenv(spank, OWNED_VARIABLE, owned, sizeof(owned)) != ESPANK_SUCCESS)
		owned[0] = '\0';
	for (const char *rest = owned; owned_next(&rest, name);)
		if (!environment_users_value(spank, name))
			spank_unsetenv(spank, name);
	spank_unsetenv(spank, OWNED_VARIABLE);
	owned[0] = '\0';
}

const char *environment_users_value(spank_t spank, const char *name)
{
	bool is_set = spank_getenv(spank, name, users_value, sizeof(users_value)) == ESPANK_SUCCESS;

	return is_set && !owned_holds(owned, name, users_value) ? users_value : NULL;
}

void environment_offer(spank_t spank, const char *name, const char *value)
{
	if (environment_users_value(spank, name))
		return;
	owned_add(owned, name, value);
	spank_setenv(spank, name, value, 1);
	spank_setenv(spank, OWNED_VARIABLE, owned, 1);
}

static void read_config_in_child(void *context, int out)
{
	config_of_user(context);
	file_write_all(out, context, CONFIG_BYTES);
}

static bool finds_no_file(const void *context, size_t index)
{
	(void)context;
	(void)index;
	return !config_user_has_files();
}

void environment_pass_users_config(void)
{
	char config[CONFIG_BYTES] = "";
	/* A home folder that hangs must not keep a job from being submitted. Most hold no such file. */
	int64_t deadline_ms = clock_now_ms() + HOME_DEADLINE_MS;
	enum light_answer answer = light_children_ask((struct light_work){finds_no_file, NULL, 1, -1, deadline_ms});

	if (answer == LIGHT_YES)
		config_inherited(config);
	else if (answer == LIGHT_NO)
		child_ask(read_config_in_child, config, deadline_ms - clock_now_ms(), config, sizeof(config));
	if (config[0])
		setenv(USER_CONFIG_VARIABLE, config, 1);
	else
		unsetenv(USER_CONFIG_VARIABLE);
}
