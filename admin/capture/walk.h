/* Follows paths below a root, and sends each folder, link and file on the way. It can block, so use a child. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "probe/sysfs.h"

struct walk {
	struct sysfs sysfs;
	int out;
};

/* Followed by the path and the content. */
struct walk_record {
	size_t path_size, content_size;
	mode_t mode;
	gid_t group;
};

enum walk_take {
	TAKE_CONTENT,
	TAKE_IF_READABLE,
	TAKE_NAME,	  /* a link is not followed, and a file not read */
	TAKE_MODE,	  /* of a device file, which is never opened */
	TAKE_SWITCH_MARK, /* of product data, without its serial numbers */
};

#define SWITCH_MARK "SW_MNG"

/* `folder` leads through no link. `pattern` may hold globs, and alternatives between bars in each of its parts. */
void walk_take(struct walk *walk, const char *folder, const char *pattern, enum walk_take take);

/* Moves `path` on to its entry `name`, and through that if it is a link. */
bool walk_enter(struct walk *walk, char path[PATH_MAX], const char *name);
