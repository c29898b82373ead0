#include "record/shortcuts.h"

#include <string.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/shortcut/fingerprint.h"

enum { STAMP_BYTES = 32 };

static void path_of_stamp(const struct state *state, char path[PATH_MAX])
{
	state_path(state, "shortcuts", "withdrawn", path);
}

void shortcuts_withdraw(const struct state *state)
{
	char path[PATH_MAX], stamp[STAMP_BYTES];
	struct error ignored;

	path_of_stamp(state, path);
	TEXT_FORMAT(stamp, "%lld\n", (long long)clock_now_ns());
	if (state->access == STATE_WRITE)
		file_replace(path, stamp, strlen(stamp), 0600, &ignored);
	/* This needs no room, and no folder that is trusted. */
	shortcut_remove_all(state->folder, state->node);
}

struct shortcut_item shortcuts_last_withdrawal(const struct state *state, char path[PATH_MAX])
{
	struct shortcut_item read = {SHORTCUT_CONTENT, .most_bytes = STAMP_BYTES, .path = path};

	path_of_stamp(state, path);
	read.fingerprint = fingerprint_take(&read);
	return read;
}
