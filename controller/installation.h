/* How Slurm is installed and configured here, for `doctor`. Each call runs in a child, with a deadline. */
#pragma once

#include <limits.h>

#include "policy/slurm_setup.h"

enum { MOST_SCRIPTS = 8, SCRIPT_PATH_BYTES = 512, SETTING_BYTES = 512 };

struct slurm_hook {
	char scripts[MOST_SCRIPTS][SCRIPT_PATH_BYTES]; /* globs; the unused ones are empty */
	char timeout_key[24];			       /* empty where the limit is fixed */
};

/* Lists are as slurm.conf has them, and empty where it has none. */
struct installation {
	struct slurm_setup setup; /* the rest holds only if this is known */
	unsigned release;	  /* ours, as each release has its own libslurm; in the form of plugin_version */
	char conf[PATH_MAX], plugstack[PATH_MAX], plugin_folders[PATH_MAX], cluster[SETTING_BYTES];
	char prolog_flags[SETTING_BYTES];
	struct slurm_hook prolog, epilog, health;
	bool health_has_interval, health_visits_idle_nodes;
	char limits_propagated[SETTING_BYTES], limits_excepted[SETTING_BYTES];
	bool requeues_by_default, has_step_manager;
	char job_filters[SETTING_BYTES];
	bool saves_power, undrains_on_suspend;
	char states_kept_awake[SETTING_BYTES];
};

/* From its files: no controller is asked, unless the node has none of them. */
void installation_read(struct installation *installation);

/* Whether the primary or a backup does. */
bool installation_controller_answers(void);

/* In nodes, as a cheap measure of the cluster. 0 if the controller does not say. */
size_t installation_largest_partition(void);

/* Of the slurmd that runs there, in the form of plugin_version; 0 if none does, or the controller does not say. */
unsigned installation_running_release(const char *node);

/* From a text such as "24.11.5"; 0 for any other. */
unsigned installation_parse_release(const char *text);
