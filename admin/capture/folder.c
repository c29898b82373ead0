#include "admin/capture/folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "admin/cli/complain.h"
#include "probe/sysfs.h"

#define ARCHIVE_NAMES "*.@(tar|tgz|tar.gz|tar.bz2|tar.xz)"

struct capture {
	const char *path, *node;
	int64_t taken_s;
	struct timespec changed; /* tells apart two that were taken within a second */
};

struct captures {
	struct capture *items;
	size_t count, unread;
	struct arena arena;
};

static void leave_out(struct captures *all, const struct error *error)
{
	complain("left out %s", error->text);
	all->unread++;
}

static void add_capture(struct captures *all, const char *path)
{
	struct source source;
	struct stat status = {0};
	struct error error;

	if (!source_identify(&source, path, &error) ||
	    !(node_name_is_valid(source.node) ||
	      error_set(&error, "%s: '%s' is no node's name; rename the folder", path, source.node))) {
		leave_out(all, &error);
		return;
	}
	stat(path, &status);
	all->items = memory_grow(all->items, all->count, sizeof(*all->items));
	all->items[all->count++] =
		(struct capture){arena_text(&all->arena, path), text_lower(arena_text(&all->arena, source.node)),
				 source.taken_s ? source.taken_s : status.st_mtime, status.st_mtim};
}

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void add_captures_in(struct captures *all, const char *folder)
{
	struct listing names = sysfs_list(&(struct sysfs){.root = AT_FDCWD}, "%s", folder);

	for (size_t i = 0; i < names.count; i++) {
		char path[PATH_MAX];

		TEXT_FORMAT(path, "%s/%s", folder, listing_name(&names, i));
		if (is_folder(path) || fnmatch(ARCHIVE_NAMES, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			add_capture(all, path);
	}
	listing_free(&names);
}

static int by_node_then_newest(const void *left, const void *right)
{
	const struct capture *a = left, *b = right;

	if (!text_equal(a->node, b->node))
		return strverscmp(a->node, b->node);
	if (a->taken_s != b->taken_s)
		return a->taken_s > b->taken_s ? -1 : 1;
	if (a->changed.tv_sec != b->changed.tv_sec)
		return a->changed.tv_sec > b->changed.tv_sec ? -1 : 1;
	if (a->changed.tv_nsec != b->changed.tv_nsec)
		return a->changed.tv_nsec > b->changed.tv_nsec ? -1 : 1;
	return strverscmp(b->path, a->path);
}

size_t captures_visit(const char *path, capture_visitor *visit, void *context)
{
	struct captures all = {0};
	const struct capture *newest = NULL;

	if (is_folder(path) && !source_is_tree(path))
		add_captures_in(&all, path);
	else
		add_capture(&all, path);
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), by_node_then_newest);
	else
		complain("%s holds no capture that can be read", path);
	for (const struct capture *capture = all.items; capture < all.items + all.count; capture++) {
		struct source source;
		struct error error;

		if (newest && text_equal(newest->node, capture->node)) {
			complain("left out %s: %s is newer", capture->path, newest->path);
			continue;
		}
		newest = capture;
		if (source_open(&source, capture->path, &error))
			visit(context, &source);
		else
			leave_out(&all, &error);
		source_close(&source);
	}
	free(all.items);
	arena_free(&all.arena);
	return all.count || all.unread ? all.unread : 1;
}
