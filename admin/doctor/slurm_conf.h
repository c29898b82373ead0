/* Finds a key's line in slurm.conf and the files that it includes, and edits lists without losing an item. */
#pragma once

#include "controller/installation.h"

/* Both are empty if the key stands nowhere. */
struct conf_line {
	char place[PATH_MAX]; /* FILE:LINE */
	char value[SETTING_BYTES];
};

/* The last one, which is the one that Slurm takes. It may block. */
void slurm_conf_find(const struct installation *slurm, const char *key, struct conf_line *line);

/* Lists have commas between their items, whose case does not count. */
bool conf_list_holds(const char *list, const char *item);

/* Adds those of `items` that the list lacks, but for `except`, which may be NULL. */
void conf_list_add(char list[SETTING_BYTES], const char *items, const char *except);
