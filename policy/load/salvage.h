#pragma once

#include <limits.h>
#include <stdbool.h>

/* Finds `records.copy_to` in a text that does not parse, since the last good policy may lie there. */
bool policy_salvage_copy_to(const char *text, char folder[PATH_MAX]);
