#include "record/state.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "record/journal.h"
#include "util/contract.h"
#include "util/trust.h"

struct state state_of_records(const char *node)
{
	return (struct state){STATE_WRITE, JOURNAL_DIRECTORY, node};
}

bool state_may_read(const char *folder, struct error *error)
{
	struct distrust why;

	return !trust_is_needed() || trust_folder_with(folder, "*", &why) || error_set(error, "%s", why.error.text);
}

bool state_prepare(const struct state *state, struct error *error)
{
	/* The names in it hold jobs' ids. */
	mode_t mode = text_equal(state->folder, STATE_DIRECTORY) ? 0711 : 0755;

	if (mkdir(state->folder, mode) < 0 && errno != EEXIST)
		return error_set(error, "%s: %s", state->folder, strerror(errno));
	return state_may_read(state->folder, error);
}

void state_path(const struct state *state, const char *subject, const char *kind, char path[PATH_MAX])
{
	text_format(path, PATH_MAX, "%s/%s.%s.%s", state->folder, state->node, subject, kind);
}
