/* The policy of a process that runs for months. */
#pragma once

#include "policy/policy.h"

/* Starts as {.path = PATH}. */
struct watched_policy {
	const char *path;
	struct policy *last_good; /* NULL until one has loaded */
	bool is_usable;		  /* the file, when it was last read */
	struct error trouble;
};

/*
 * NULL while the file can't be used, which is logged once. It is read in a child, as it may lie on a file system
 * that hangs, and counts only once it has stopped changing.
 */
const struct policy *watched_policy_read(struct watched_policy *watched);
