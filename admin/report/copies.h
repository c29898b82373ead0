/* Finds the copies that `records.copy_to` asks for, for a command that has no --records. */
#pragma once

#include <limits.h>

#include "admin/cli/options.h"

struct copies {
	char folder[PATH_MAX]; /* empty if there is nothing to read */
	struct error problem;  /* empty unless the policy names a folder that can't be read */
};

/* With `node`, that node's alone, unless this host has them back already. It waits only so long for the folder. */
void copies_find(const struct options *options, const char *node, struct copies *copies);
