/* libarchive and the many libraries behind it are loaded on first use, so that no prolog pays for them. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "util/error.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
	X(error_string) \
	X(entry_new) X(entry_free) X(entry_filetype) X(entry_gid) X(entry_hardlink) X(entry_pathname) \
	X(entry_perm) X(entry_size) X(entry_symlink) X(entry_set_gid) X(entry_set_mode) X(entry_set_mtime) \
	X(entry_set_pathname) X(entry_set_perm) X(entry_set_size) X(entry_set_symlink) \
	X(read_new) X(read_free) X(read_extract) X(read_next_header) X(read_open_filename) \
	X(read_support_filter_bzip2) X(read_support_filter_gzip) X(read_support_filter_xz) \
	X(read_support_format_tar) \
	X(write_new) X(write_free) X(write_add_filter_gzip) X(write_close) X(write_data) X(write_header) \
	X(write_open_FILE) X(write_set_bytes_in_last_block) X(write_set_format_gnutar)
/* clang-format on */

#define LIBARCHIVE_POINTER(name) __typeof__(archive_##name) *(name);

struct libarchive {
	LIBARCHIVE_FUNCTIONS(LIBARCHIVE_POINTER)
};

const struct libarchive *libarchive_load(struct error *error);

/* Sets the error to "SUBJECT: what libarchive says". Is false. */
bool libarchive_fail(struct archive *archive, const char *subject, struct error *error);
