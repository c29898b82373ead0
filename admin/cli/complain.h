#pragma once

#include "util/text.h"

/* One printable line on standard error. Returns the status of a command that could not do its work. */
int complain(const char *format, ...) PRINTF_LIKE(1);
