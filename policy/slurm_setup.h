/* What slurm.conf says, as far as it bears on our decisions. Flat, so that a child can send it down a pipe. */
#pragma once

#include "policy/time_limits.h"

/* The file with which Slurm's daemons prove themselves under auth/slurm. */
struct slurm_key {
	char path[256]; /* empty under munge */
	uint32_t slurm_user;
};

struct slurm_setup {
	bool is_known;		    /* otherwise the rest is Slurm's default, or as the manual says to set it up */
	bool prologs_see_whole_job; /* PrologFlags has Alloc */
	bool steps_await_prologs;   /* Alloc, and not NoHold */
	bool scripts_await_prologs; /* that, and DeferBatch */
	bool forces_requeue;	    /* ForceRequeueOnFail */
	bool jobs_are_private;	    /* PrivateData has jobs */
	bool uses_munge;
	int requeue_delay_s;  /* Slurm's own, before a requeued job may start again */
	int requeue_margin_s; /* what this release needs on top of that */
	struct slurm_timeouts timeouts;
	char munge_socket[128];
	struct slurm_key key;
};
