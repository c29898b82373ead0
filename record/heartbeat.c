#include "record/heartbeat.h"

#include <sys/stat.h>

#include "util/file.h"

void heartbeat_mark(const struct state *state)
{
	char path[PATH_MAX];
	struct error ignored;

	state_path(state, "health", "ran", path);
	if (state->access == STATE_WRITE)
		file_replace(path, "", 0, 0600, &ignored);
}

int64_t heartbeat_time(const struct state *state)
{
	char path[PATH_MAX];
	struct stat status;

	state_path(state, "health", "ran", path);
	return stat(path, &status) == 0 ? status.st_mtime : 0;
}
