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

/* Makes the item's read. It can block. */
uint64_t fingerprint_take(const struct shortcut_item *read);

/* Whether each of the shortcut's reads still gives its fingerprint. It can block, and starts threads. */
bool fingerprints_hold(const struct shortcut *shortcut);
