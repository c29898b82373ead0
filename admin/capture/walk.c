#include "admin/capture/walk.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "admin/capture/tree.h"
#include "util/file.h"
#include "util/memory.h"

enum { MOST_LINK_DEPTH = 8, MOST_CONTENT_BYTES = 1024 * 1024 + 1, PRODUCT_DATA_BYTES = 4096, SOME_GROUP = 65534 };

static void send_entry(struct walk *walk, const char *path, mode_t mode, gid_t group, const char *content,
		       size_t size)
{
	struct walk_record record = {strlen(path), size, mode, group};

	if (file_write_all(walk->out, &record, sizeof(record)) && file_write_all(walk->out, path, record.path_size))
		file_write_all(walk->out, content, size);
}

static bool descend(char path[PATH_MAX], const char *name)
{
	return text_append(path, PATH_MAX, "%s%s", path[0] ? "/" : "", name);
}

static void ascend(char *path)
{
	char *slash = strrchr(path, '/');

	*(slash ? slash : path) = '\0';
}

/* Where a link leads, as a path from the root, which it can't leave. */
static void locate(const char *link, const char *target, char place[PATH_MAX])
{
	char part[NAME_MAX + 1];

	text_format(place, PATH_MAX, "%s", target[0] == '/' ? "" : link);
	ascend(place);
	while (text_next_item(&target, '/', part, sizeof(part))) {
		if (text_equal(part, ".."))
			ascend(place);
		else if (part[0] && !text_equal(part, "."))
			descend(place, part);
	}
}

static bool send_link(struct walk *walk, const char *link, char place[PATH_MAX])
{
	char target[PATH_MAX] = "";

	if (readlinkat(walk->sysfs.root, link, target, sizeof(target) - 1) < 0)
		return false;
	locate(link, target, place);
	if (!link_stays_inside(link, target)) {
		target[0] = '\0';
		for (const char *slash = link; (slash = strchr(slash, '/')); slash++)
			TEXT_APPEND(target, "../");
		TEXT_APPEND(target, "%s", place[0] ? place : ".");
	}
	send_entry(walk, link, S_IFLNK | 0777, 0, target, strlen(target));
	return true;
}

static bool enter(struct walk *walk, char path[PATH_MAX], const char *name, int depth)
{
	char place[PATH_MAX], part[NAME_MAX + 1];
	struct stat status;

	if (!descend(path, name) || fstatat(walk->sysfs.root, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	if (S_ISDIR(status.st_mode))
		send_entry(walk, path, S_IFDIR | 0755, 0, "", 0);
	if (!S_ISLNK(status.st_mode))
		return true;
	if (depth == MOST_LINK_DEPTH || !send_link(walk, path, place))
		return false;
	path[0] = '\0';
	for (const char *rest = place; text_next_item(&rest, '/', part, sizeof(part));)
		if (!enter(walk, path, part, depth + 1))
			return false;
	return true;
}

bool walk_enter(struct walk *walk, char path[PATH_MAX], const char *name)
{
	return enter(walk, path, name, 0);
}

/* All that matters of a group or an access list is that the site has set one. */
static void send_mode(struct walk *walk, const char *path, const struct stat *status)
{
	char absolute[PATH_MAX];

	TEXT_FORMAT(absolute, "/%s", path);

	bool is_shared = status->st_gid != 0 ||
			 (walk->sysfs.is_live && getxattr(absolute, "system.posix_acl_access", NULL, 0) > 0);

	send_entry(walk, path, (S_ISDIR(status->st_mode) ? S_IFDIR : S_IFREG) | (status->st_mode & 0777),
		   is_shared ? SOME_GROUP : 0, "", 0);
}

static void send_content(struct walk *walk, const char *path, enum walk_take take)
{
	static char content[MOST_CONTENT_BYTES];

	send_entry(walk, path, S_IFIFO | 0644, 0, "", 0);

	ssize_t size = file_read_start(walk->sysfs.root, path, content,
				       take == TAKE_SWITCH_MARK ? PRODUCT_DATA_BYTES : sizeof(content));

	if (size >= 0 && take == TAKE_SWITCH_MARK) {
		bool is_marked = memmem(content, (size_t)size, SWITCH_MARK, strlen(SWITCH_MARK)) != NULL;

		size = stpcpy(content, is_marked ? "SMDL=" SWITCH_MARK "\n" : "") - content;
	}
	if (size >= 0)
		send_entry(walk, path, S_IFREG | 0644, 0, content, (size_t)size);
	else
		send_entry(walk, path, take == TAKE_IF_READABLE ? 0 : S_IFDIR | 0755, 0, "", 0);
}

static void take_entry(struct walk *walk, char path[PATH_MAX], const char *name, enum walk_take take)
{
	char place[PATH_MAX];
	struct stat status;

	if (!(take == TAKE_NAME ? descend(path, name) : walk_enter(walk, path, name)) ||
	    fstatat(walk->sysfs.root, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	if (S_ISLNK(status.st_mode))
		send_link(walk, path, place);
	else if (take == TAKE_MODE)
		send_mode(walk, path, &status);
	else if (S_ISDIR(status.st_mode))
		send_entry(walk, path, S_IFDIR | 0755, 0, "", 0);
	else if (take == TAKE_NAME || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
		send_entry(walk, path, S_IFREG | 0644, 0, "", 0);
	else
		send_content(walk, path, take);
}

static void take_below(struct walk *walk, const char *folder, const char *name, const char *rest,
		       enum walk_take take)
{
	char path[PATH_MAX];

	TEXT_COPY(path, folder);
	if (!rest[0])
		take_entry(walk, path, name, take);
	else if (walk_enter(walk, path, name))
		walk_take(walk, path, rest, take);
}

void walk_take(struct walk *walk, const char *folder, const char *pattern, enum walk_take take)
{
	char part[512] = "", glob[NAME_MAX + 1];

	text_next_item(&pattern, '/', part, sizeof(part));
	for (const char *globs = part; text_next_item(&globs, '|', glob, sizeof(glob));) {
		if (!strpbrk(glob, "*?[")) {
			take_below(walk, folder, glob, pattern, take);
			continue;
		}

		struct listing names = sysfs_list(&walk->sysfs, "./%s", folder);

		for (size_t i = 0; i < names.count; i++)
			if (fnmatch(glob, listing_name(&names, i), 0) == 0)
				take_below(walk, folder, listing_name(&names, i), pattern, take);
		listing_free(&names);
	}
}
