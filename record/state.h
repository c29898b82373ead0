/* Where a node keeps what lasts until it reboots. Test nodes may share it, so names carry the node's. */
#pragma once

#include <limits.h>

#include "util/error.h"

enum state_access { STATE_NONE, STATE_READ, STATE_WRITE };

struct state {
	enum state_access access;
	const char *folder;
	const char *node;
};

/* The folder that outlasts a reboot. It may lie on a disk that hangs. */
struct state state_of_records(const char *node);

/* Root refuses a folder that others can change, or that holds what they left while they could. */
bool state_may_read(const char *folder, struct error *error);

/* Makes the folder first. */
bool state_prepare(const struct state *state, struct error *error);

/* FOLDER/NODE.SUBJECT.KIND */
void state_path(const struct state *state, const char *subject, const char *kind, char path[PATH_MAX]);
