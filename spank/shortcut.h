/* Does a hook's work without the program, where that has left a shortcut. See util/shortcut/file.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A hash of all that the plugin would give the program, less what only names the job. */
uint64_t shortcut_question(const char *command, int argc, char **argv);

/* False if the program must run. Whatever this has left of the job's files, the program then replaces. */
bool shortcut_take(const char *command, uint64_t key);
