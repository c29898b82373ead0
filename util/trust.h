/*
 * Whoever can change what root runs or obeys is root. A path is trusted if root owns every folder, link and file on
 * the way, and nobody else can write to any. A sticky folder such as /tmp may lie on the way. These calls can
 * block.
 */
#pragma once

#include <sys/types.h>

#include "util/error.h"

struct distrust {
	struct error error;
	char remedy[512]; /* a command; empty if the path could not be followed */
	int cause;	  /* the errno then */
	bool is_safely_absent;
	uid_t owner; /* of the step `owned`, if that is the cause; or 0 */
	char owned[256];
};

bool trust_path(const char *path, struct distrust *why);

/* The same, but content with a path that is absent where only root could make it. */
bool trust_path_if_present(const char *path, struct distrust *why);

/* The folder itself, and what the glob `names` matches in it. */
bool trust_folder_with(const char *folder, const char *names, struct distrust *why);

/* The running program. It is for Prolog= and the like: the plugin does not even start one that fails this. */
bool trust_own_program(struct distrust *why);

/* From now on that account counts as root does. Only for a process that has no more rights than the account. */
void trust_also(uid_t account);

/* What another user runs has that user's own rights, and needs no test. */
bool trust_is_needed(void);
