/* How Slurm is installed and configured here, for `doctor`. Each call runs in a child, with a deadline. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum { MOST_SCRIPTS = 8, SCRIPT_PATH_BYTES = 512 };

struct slurm_hook {
	char scripts[MOST_SCRIPTS][SCRIPT_PATH_BYTES]; /* globs; the unused ones are empty */
	int timeout_s;				       /* NOT_KNOWN: no limit */
	char timeout_key[24];
};

struct installation {
	bool is_known;	  /* the rest holds only then */
	unsigned release; /* ours, as each release has its own libslurm; in the form of plugin_version */
	char conf[PATH_MAX], plugstack[PATH_MAX], plugin_folders[PATH_MAX];
	struct prolog_flags {
		bool alloc, defer_batch, no_hold, serial, run_in_job;
		char others[64]; /* each after a comma */
	} flags;
	struct slurm_hook prolog, epilog, health;
	bool health_has_interval, health_visits_idle_nodes;
	bool propagates_memlock;
	char limits_propagated[160], limits_excepted[160];
	bool uses_munge;
};

/* From its files: no controller is asked, unless the node has none of them. */
void installation_read(struct installation *installation);

/* Whether the primary or a backup does. */
bool installation_controller_answers(void);
