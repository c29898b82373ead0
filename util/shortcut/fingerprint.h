/* The answer to one read, as a number. The program notes those that it got, and the plugin reads again. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "util/shortcut/file.h"

/* Of a file's start or a link's target; with no bytes, of a file's existence. `length` is -1, with errno, on
 * failure. */
uint64_t fingerprint_of_bytes(const void *bytes, ssize_t length);

/* Which file it is, and who may open it. `status` is NULL, with errno, on failure. */
uint64_t fingerprint_of_inode(const struct stat *status);

/* The same, and when it last changed. */
uint64_t fingerprint_of_version(const struct stat *status);

/* A listing's is the sum of these, or that of a failure. */
uint64_t fingerprint_of_name(const char *name);

/* The rest can block, but allocate nothing. */
uint64_t fingerprint_take(const struct shortcut_item *read);

/* Whether each read of the lane still gives its fingerprint. */
bool fingerprints_hold_in(const struct shortcut *shortcut, uint32_t lane);

/* Whether the file is there, and trusted. */
bool shortcut_may_open(const char *path);
