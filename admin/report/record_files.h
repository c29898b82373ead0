/* Where a command's records come from. */
#pragma once

#include "record/journal.h"

/* `path` is a file, a folder with all below it, or "-". NULL is the files that `node` itself keeps. */
bool record_files_visit(const char *path, const char *node, journal_file_visitor *visit, void *context,
			struct error *error);
