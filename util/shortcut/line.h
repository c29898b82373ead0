/* How the program and the plugin both add a record to its file. */
#pragma once

#include <stdbool.h>

/* `fd` is open for reading and appending. `line` has no newline. Fails with errno. */
bool line_append(int fd, const char *line);
