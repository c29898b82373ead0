/* A folder of captures. Where a node has several, the newest counts. */
#pragma once

#include "admin/capture/source.h"

typedef void capture_visitor(void *context, struct source *source);

/*
 * Visits each node's capture, or the one that `path` is itself. Returns how many can't be read, and names them on
 * standard error. A folder without any counts as one.
 */
size_t captures_visit(const char *path, capture_visitor *visit, void *context);
