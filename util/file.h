#pragma once

#include <limits.h>
#include <sys/types.h>

#include "util/error.h"

/* Reads until the end or until `size` bytes. Returns their number, or -1 with errno. */
ssize_t file_read_start(int directory, const char *path, void *buffer, size_t size);

/* A regular file of at most `most` bytes, terminated, for the caller to free. NULL on failure. */
char *file_read_whole(const char *path, size_t most, size_t *size, struct error *error);

/* Where `name` leads from the folder of `file`. Returns `path`. */
char *file_beside(const char *file, const char *name, char path[PATH_MAX]);

bool file_write_all(int fd, const void *bytes, size_t size);

/*
 * Lets one user read a file or a folder besides its owner, and nobody else. By an ACL: a user who owned it could
 * change what root reads there, or fill its disk.
 */
bool file_let_read(const char *path, uid_t uid, bool is_folder, struct error *error);

/* Readers see the old content or the new, never a part. A writer that is killed leaves a file with this in its
 * name. */
#define FILE_DRAFT_MARK ".draft-"
bool file_replace(const char *path, const void *bytes, size_t size, mode_t mode, struct error *error);
