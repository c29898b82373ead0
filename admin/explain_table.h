/* What an admin needs of a code, beyond its row in policy/codes.c. */
#pragma once

#include "policy/finding.h"

enum { MOST_COMMANDS_TO_TRY = 3 };

struct explanation {
	const char *meaning; /* as in docs/findings.md */
	const char *causes;
	const char *commands[MOST_COMMANDS_TO_TRY];
};

extern const struct explanation explanations[CODE_COUNT];
