#pragma once

#include <sys/types.h>

#include "util/error.h"

/* Fails if anything has that name, even a link that leads nowhere. The umask applies. Leaves no part behind. */
bool file_create(const char *path, const void *bytes, size_t size, mode_t mode, struct error *error);
