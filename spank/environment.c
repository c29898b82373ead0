#include "spank/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/hash.h"

/* srun passes SLURM_ variables on whatever --export says, so the list goes wherever one of its values does. */
#define OWNED_VARIABLE "SLURM_FABRIC_CHECK_OWNED"

enum { LONGEST_VALUE = 16384, LONGEST_LIST = 49152, HASH_DIGITS = 8 };

static void hash_text(const char *value, char digits[HASH_DIGITS + 1])
{
	snprintf(digits, HASH_DIGITS + 1, "%08" PRIx32, (uint32_t)hash_add(HASH_START, value, strlen(value)));
}

bool environment_has(spank_t spank, const char *name)
{
	char value[2];

	return spank_getenv(spank, name, value, sizeof(value)) != ESPANK_ENV_NOEXIST;
}

void environment_remove_inherited(spank_t spank)
{
	static char list[LONGEST_LIST], value[LONGEST_VALUE];
	char digits[HASH_DIGITS + 1], *rest;

	if (spank_getenv(spank, OWNED_VARIABLE, list, sizeof(list)) != ESPANK_SUCCESS)
		list[0] = '\0';
	for (char *name = strtok_r(list, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
		char *colon = strchr(name, ':');

		if (!colon)
			continue;
		*colon = '\0';
		if (spank_getenv(spank, name, value, sizeof(value)) != ESPANK_SUCCESS)
			continue;
		hash_text(value, digits);
		if (strcmp(digits, colon + 1) == 0)
			spank_unsetenv(spank, name);
	}
	spank_unsetenv(spank, OWNED_VARIABLE);
}

bool environment_offer(spank_t spank, const char *name, const char *value)
{
	static char list[LONGEST_LIST];
	char digits[HASH_DIGITS + 1];

	if (environment_has(spank, name))
		return false;
	if (spank_getenv(spank, OWNED_VARIABLE, list, sizeof(list)) != ESPANK_SUCCESS)
		list[0] = '\0';

	size_t used = strlen(list);

	hash_text(value, digits);
	snprintf(list + used, sizeof(list) - used, "%s%s:%s", used ? "/" : "", name, digits);
	spank_setenv(spank, name, value, 1);
	spank_setenv(spank, OWNED_VARIABLE, list, 1);
	return true;
}
