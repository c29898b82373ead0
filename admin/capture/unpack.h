/* Unpacks an archive from anyone: only folders, files, FIFOs, and links that stay inside, within limits. */
#pragma once

#include "util/error.h"

/* `folder` is empty, ours alone, and its path leads through no link. */
bool unpack_archive(const char *path, const char *folder, struct error *error);

/*
 * Whether a link at this relative path only climbs, no higher than the root, and then only descends.
 * A ".." after a name could climb out of wherever another link leads.
 */
bool link_stays_inside(const char *link, const char *target);
