/* How the program and the plugin both add a record to its file. */
#pragma once

#include <stdbool.h>

/* The text between two newlines, for the caller to free. */
char *line_frame(const char *text);

/* `fd` is open for reading and appending. Allocates nothing. Fails with errno. */
bool line_append(int fd, const char *framed);
