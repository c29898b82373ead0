#include "prolog/record/state.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool state_prepare(const struct state *state, struct error *error)
{
	struct stat status;

	if ((mkdir(state->folder, 0755) < 0 && errno != EEXIST) || lstat(state->folder, &status) < 0)
		return error_set(error, "%s: %s", state->folder, strerror(errno));
	if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
		return error_set(error, "%s: must be a folder that only its owner, uid %u, can write to",
				 state->folder, geteuid());
	return true;
}

void state_path(const struct state *state, const char *subject, const char *kind, char path[PATH_MAX])
{
	text_format(path, PATH_MAX, "%s/%s.%s.%s", state->folder, state->node, subject, kind);
}
