/* Follows paths below a root, and sends each folder, link and file on the way. It can block, so use a child. */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

#include "probe/sysfs.h"

struct walk {
	struct sysfs sysfs;
	int out;
	bool was_denied;
};

/* Followed by the path and the content. */
struct walk_record {
	size_t path_size, content_size;
	mode_t mode;
	gid_t group;
	bool is_denied; /* it only says that the path is closed to this user */
};

enum walk_take {
	TAKE_CONTENT,
	TAKE_IF_READABLE,
	TAKE_IF_OFFERED, /* left out if the driver says that it has no such thing */
	TAKE_NAME,	 /* a link is not followed, and a file not read */
	TAKE_MODE,	 /* of a device file, which is never opened */
	TAKE_LINK_NAME,	 /* only the last part of a link's target */
};

/* `folder` leads through no link. `pattern` may hold globs, and alternatives between bars in each of its parts. */
void walk_take(struct walk *walk, const char *folder, const char *pattern, enum walk_take take);

/* Moves `path` on to its entry `name`, and through that if it is a link. */
bool walk_enter(struct walk *walk, char path[PATH_MAX], const char *name);

/* Sends a file whose text `write` makes, unless that is empty. */
void walk_make(struct walk *walk, const char *path, void (*write)(struct sysfs *sysfs, FILE *out));
