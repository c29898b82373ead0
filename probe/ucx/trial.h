/*
 * Tests one UCX build on one port: two workers in one process move verified bytes over an RDMA lane. ucp_init,
 * shared memory and TCP all succeed without a working adapter, so they prove nothing.
 *
 * The trial is this program started afresh, as only then does the library path hold for all that UCX loads.
 */
#pragma once

#include "policy/facts.h"
#include "policy/variables.h"
#include "probe/ucx/session.h"
#include "util/child.h"

#define UCX_TRIAL_COMMAND "ucx-trial"

struct ucx_trial {
	const char *folder; /* of the build; NULL for whichever the loader finds */
	const char *port;
	const struct variables *variables;
	const char *installer;	/* see probe/installer.h */
	bool keeps_environment; /* a user's own trial: our variables fill in only what the user left unset */
	int64_t max_message_bytes, timeout_ms;
	bool has_partner; /* on another node, reached through CHILD_EXTRA_FD; otherwise a second worker is the
			     partner */
};

/* In a child. All that the trial and UCX say goes to `out`. */
_Noreturn void ucx_trial_become(const struct ucx_trial *trial, int out);

/* A hash of the build's files as they are on disk. Can block if `folder` is on a network file system. */
uint64_t ucx_build_identity(const char *folder);

/* The same for one file. */
uint64_t library_file_identity(const char *path);
