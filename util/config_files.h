/*
 * What a site or a user has set in the files that UCX, NCCL and Open MPI read. A variable of ours would beat those
 * without a word. Only the settings that bear on ours are kept, by their names as variables: "NAME=VALUE;...".
 */
#pragma once

#include <stdbool.h>

#include <stdbool.h>
#include <stddef.h>

/* Carries the user's from where the job is submitted, so that no step waits for a home folder. */
#define USER_CONFIG_VARIABLE "SLURM_FABRIC_CHECK_CONFIG"

enum { CONFIG_BYTES = 4096, CONFIG_VALUE_BYTES = 256, CONFIG_MOST_FILE_BYTES = 256 * 1024 };

/* Adds a file's lines, each over those before it. `prefix` turns the file's names into variables' names. */
void config_add(char config[CONFIG_BYTES], const char *prefix, const char *content);

/* Returns `value`, or NULL for a setting that is absent or spells out the library's default. */
const char *config_get(const char *config, const char *name, char value[CONFIG_VALUE_BYTES]);

/* From this process's environment, with its rights. Within a job it inherits what the home folder held. */
void config_of_user(char config[CONFIG_BYTES]);

/* Whether that would find a file. It can block, but allocates nothing. */
bool config_user_has_files(void);

/* What it gives where there is none. */
void config_inherited(char config[CONFIG_BYTES]);
