#include "admin/capture/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "admin/capture/excerpt.h"
#include "admin/capture/tree.h"
#include "util/file.h"
#include "util/memory.h"

enum { MOST_LINK_DEPTH = 8, MOST_CONTENT_BYTES = 1024 * 1024 + 1, SOME_GROUP = 65534 };

static void send_entry(struct walk *walk, const char *path, mode_t mode, gid_t group, const char *content,
		       size_t size)
{
	struct walk_record record = {strlen(path), size, mode, group, false};

	if (file_write_all(walk->out, &record, sizeof(record)) && file_write_all(walk->out, path, record.path_size))
		file_write_all(walk->out, content, size);
}

/* After a call that failed. Sysfs refuses some reads to root too, and those are no loss. */
static void send_if_denied(struct walk *walk, const char *path)
{
	struct walk_record record = {.path_size = strlen(path), .is_denied = true};

	if ((errno != EACCES && errno != EPERM) || geteuid() == 0)
		return;
	walk->was_denied = true;
	if (file_write_all(walk->out, &record, sizeof(record)))
		file_write_all(walk->out, path, record.path_size);
}

static bool look_at(struct walk *walk, const char *path, struct stat *status)
{
	if (fstatat(walk->sysfs.root, path, status, AT_SYMLINK_NOFOLLOW) == 0)
		return true;
	send_if_denied(walk, path);
	return false;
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

	if (!descend(path, name) || !look_at(walk, path, &status))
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

static void send_content(struct walk *walk, const char *path, const struct excerpt *excerpt, enum walk_take take)
{
	static char content[MOST_CONTENT_BYTES + 1];

	send_entry(walk, path, S_IFIFO | 0644, 0, "", 0);

	ssize_t size = file_read_start(walk->sysfs.root, path, content,
				       excerpt ? excerpt->bytes_read : MOST_CONTENT_BYTES);
	char *text = content;
	size_t length = (size_t)size;

	if (size < 0) {
		bool is_left_out = take == TAKE_IF_READABLE ||
				   (take == TAKE_IF_OFFERED && (errno == EINVAL || errno == ENODEV));

		send_if_denied(walk, path);
		send_entry(walk, path, is_left_out ? 0 : S_IFDIR | 0755, 0, "", 0);
		return;
	}
	content[size] = '\0';
	if (excerpt) {
		FILE *out = memory_check(open_memstream(&text, &length));

		excerpt->write(content, (size_t)size, out);
		fclose(out);
	}
	send_entry(walk, path, S_IFREG | 0644, 0, text, length);
	if (excerpt)
		free(text);
}

void walk_make(struct walk *walk, const char *path, void (*write)(struct sysfs *sysfs, FILE *out))
{
	char *text;
	size_t size;
	FILE *out = memory_check(open_memstream(&text, &size));

	send_entry(walk, path, S_IFIFO | 0644, 0, "", 0);
	write(&walk->sysfs, out);
	fclose(out);
	send_entry(walk, path, size ? S_IFREG | 0644 : 0, 0, text, size);
	free(text);
}

static void take_entry(struct walk *walk, char path[PATH_MAX], const char *name, enum walk_take take)
{
	bool is_only_named = take == TAKE_NAME || take == TAKE_LINK_NAME;
	char place[PATH_MAX];
	struct stat status;

	if (!(is_only_named ? descend(path, name) : walk_enter(walk, path, name)) || !look_at(walk, path, &status))
		return;
	if (take == TAKE_LINK_NAME && sysfs_link(&walk->sysfs, place, sizeof(place), "%s", path) &&
	    link_stays_inside(path, place))
		send_entry(walk, path, S_IFLNK | 0777, 0, place, strlen(place));
	else if (S_ISLNK(status.st_mode))
		send_link(walk, path, place);
	else if (take == TAKE_MODE)
		send_mode(walk, path, &status);
	else if (S_ISDIR(status.st_mode))
		send_entry(walk, path, S_IFDIR | 0755, 0, "", 0);
	else if (is_only_named || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
		send_entry(walk, path, S_IFREG | 0644, 0, "", 0);
	else
		send_content(walk, path, excerpt_for(name), take);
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
