/* Writes and reads captures' archives. libarchive and the many libraries behind it are loaded on first use, so that
 * no prolog pays for them. */
#include <archive.h>
#include <archive_entry.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "admin/capture/tree.h"
#include "util/library.h"

enum { MOST_ENTRIES = 250000, MOST_DEPTH = 64, MOST_FILE_MIB = 4, MOST_TOTAL_MIB = 256, BLOCK_BYTES = 65536 };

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
#define FIND(name) &&library_find(library, "archive_" #name, &libarchive.name)

static struct {
	LIBARCHIVE_FUNCTIONS(LIBARCHIVE_POINTER)
} libarchive;

static bool libarchive_load(struct error *error)
{
	void *library = dlopen("libarchive.so.13", RTLD_NOW | RTLD_LOCAL);

	return (library LIBARCHIVE_FUNCTIONS(FIND)) ||
	       error_set(error, "archives need libarchive; install it (%s)", dlerror());
}

static bool libarchive_fail(struct archive *archive, const char *subject, struct error *error)
{
	const char *cause = libarchive.error_string(archive);

	return error_set(error, "%s: %s", subject, cause ? cause : "the archive is damaged");
}

static bool pack_entry(struct archive *archive, const char *node, const struct tree_entry *entry)
{
	struct archive_entry *header = memory_check(libarchive.entry_new());
	size_t size = S_ISREG(entry->mode) ? entry->size : 0;
	char path[LONGEST_NODE_NAME + PATH_MAX];

	TEXT_FORMAT(path, "%s/%s", node, entry->path);
	libarchive.entry_set_pathname(header, path);
	libarchive.entry_set_mode(header, entry->mode);
	libarchive.entry_set_gid(header, entry->group);
	libarchive.entry_set_mtime(header, time(NULL), 0);
	libarchive.entry_set_size(header, (int64_t)size);
	if (S_ISLNK(entry->mode))
		libarchive.entry_set_symlink(header, entry->content);

	bool added = libarchive.write_header(archive, header) >= ARCHIVE_WARN &&
		     (size == 0 || libarchive.write_data(archive, entry->content, size) == (ssize_t)size);

	libarchive.entry_free(header);
	return added;
}

char *tree_pack(const struct tree *tree, const char *node, const char *manifest, size_t *size, struct error *error)
{
	struct tree_entry first = {CAPTURE_MANIFEST, (char *)manifest, strlen(manifest), .mode = S_IFREG | 0644};
	/* So that it is private when unpacked, too. */
	struct tree_entry folder = {"", .mode = S_IFDIR | 0700};
	char *bytes = NULL;

	if (!libarchive_load(error))
		return NULL;

	FILE *stream = memory_check(open_memstream(&bytes, size));
	struct archive *archive = memory_check(libarchive.write_new());
	bool packed = libarchive.write_set_format_gnutar(archive) == ARCHIVE_OK &&
		      libarchive.write_add_filter_gzip(archive) == ARCHIVE_OK &&
		      libarchive.write_set_bytes_in_last_block(archive, 1) == ARCHIVE_OK &&
		      libarchive.write_open_FILE(archive, stream) == ARCHIVE_OK &&
		      pack_entry(archive, node, &first) && pack_entry(archive, node, &folder);

	for (size_t i = 0; packed && i < tree->count; i++)
		packed = pack_entry(archive, node, &tree->entries[i]);
	packed = (packed && libarchive.write_close(archive) == ARCHIVE_OK) ||
		 libarchive_fail(archive, "packing", error);
	libarchive.write_free(archive);
	fclose(stream);
	if (packed)
		return bytes;
	free(bytes);
	return NULL;
}

struct unpacking {
	struct archive *archive;
	const char *path;
	const char *folder; /* NULL to only look */
	int64_t entries, bytes;
	char last_name[PATH_MAX];
};

/* The number of names in a path, or -1 if it is absolute or climbs. */
static int depth_of(const char *path)
{
	char part[4];
	int depth = 0;

	if (path[0] == '/')
		return -1;
	while (text_next_item(&path, '/', part, sizeof(part))) {
		if (text_equal(part, ".."))
			return -1;
		depth += part[0] && !text_equal(part, ".");
	}
	return depth;
}

bool link_stays_inside(const char *link, const char *target)
{
	int room = depth_of(link) - 1;

	for (; text_starts(target, "../") || text_equal(target, ".."); room--)
		target += target[2] ? 3 : 2;
	return room >= 0 && depth_of(target) >= 0;
}

/* An entry brings along the folders above it, unless the one before lay in them too. */
static int count_new_names(struct unpacking *work, const char *name)
{
	const char *unshared = name;

	for (size_t i = 0; name[i] && name[i] == work->last_name[i]; i++)
		if (name[i] == '/')
			unshared = name + i + 1;
	TEXT_FORMAT(work->last_name, "%s/", name);
	return MAX(depth_of(unshared), 1);
}

static bool is_acceptable(struct unpacking *work, struct archive_entry *entry, const char *name,
			  struct error *error)
{
	const char *target = libarchive.entry_symlink(entry);
	mode_t type = libarchive.entry_filetype(entry);
	int64_t size = libarchive.entry_size(entry);

	if (!name || depth_of(name) < 0)
		return error_set(error, "%s: the path '%.200s' leaves the capture", work->path, name ? name : "");
	if (depth_of(name) > MOST_DEPTH)
		return error_set(error, "%s: nested deeper than the limit of %d folders", work->path, MOST_DEPTH);
	if (libarchive.entry_hardlink(entry) ||
	    !(S_ISREG(type) || S_ISDIR(type) || S_ISLNK(type) || S_ISFIFO(type)))
		return error_set(error, "%s: '%.200s' is a hard link or a device, which no capture holds",
				 work->path, name);
	if (target && !link_stays_inside(name, target))
		return error_set(error, "%s: the link '%.200s' may lead out of the capture", work->path, name);
	if (size < 0 || size > MOST_FILE_MIB << 20)
		return error_set(error, "%s: '%.200s' is larger than the limit of %d MiB", work->path, name,
				 MOST_FILE_MIB);
	work->bytes += size;
	work->entries += count_new_names(work, name);
	if (work->entries > MOST_ENTRIES || work->bytes > MOST_TOTAL_MIB << 20)
		return error_set(error, "%s: more than the limit of %d entries or %d MiB", work->path, MOST_ENTRIES,
				 MOST_TOTAL_MIB);
	return true;
}

/* The check of device files tells root's group from any other, and only root can give a file to root's. */
static mode_t mode_for(struct archive_entry *entry)
{
	mode_t mode = libarchive.entry_perm(entry) & 0777;

	if (libarchive.entry_gid(entry) == 0 && getegid() != 0 && (mode & S_IRWXG) >> 3 != (mode & S_IRWXO))
		mode &= (mode_t)~S_IRWXG;
	return mode | (S_ISDIR(libarchive.entry_filetype(entry)) ? S_IRWXU : S_IRUSR);
}

static bool unpack_entry(struct unpacking *work, struct archive_entry *entry, struct error *error)
{
	const int flags = ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_NO_OVERWRITE | ARCHIVE_EXTRACT_SECURE_SYMLINKS |
			  ARCHIVE_EXTRACT_SECURE_NODOTDOT;
	const char *name = libarchive.entry_pathname(entry);
	char path[PATH_MAX];

	if (!is_acceptable(work, entry, name, error))
		return false;
	/* The folder itself stays private. */
	if (!work->folder || depth_of(name) == 0)
		return true;
	if (!TEXT_FORMAT(path, "%s/%s", work->folder, name))
		return error_set(error, "%s: the path '%.200s' is too long", work->path, name);
	libarchive.entry_set_pathname(entry, path);
	libarchive.entry_set_perm(entry, mode_for(entry));
	if (libarchive.read_extract(work->archive, entry, flags) != ARCHIVE_OK)
		return libarchive_fail(work->archive, work->path, error);
	if (getegid() == 0 && libarchive.entry_gid(entry) != 0 &&
	    lchown(path, (uid_t)-1, (gid_t)libarchive.entry_gid(entry)) < 0 && !libarchive.entry_symlink(entry)) {
		/*
		 * A user namespace may know no such group. To the check, a
		 * file that it shares is as good as open.
		 */
		mode_t mode = libarchive.entry_perm(entry);

		chmod(path, mode | (mode & S_IRWXG) >> 3);
	}
	return true;
}

static bool read_through(const char *path, const char *folder, bool only_first_entry, struct error *error)
{
	struct unpacking work = {.archive = memory_check(libarchive.read_new()), .path = path, .folder = folder};
	struct archive_entry *entry;
	bool good = true;

	libarchive.read_support_format_tar(work.archive);
	libarchive.read_support_filter_gzip(work.archive);
	libarchive.read_support_filter_bzip2(work.archive);
	libarchive.read_support_filter_xz(work.archive);

	int status = libarchive.read_open_filename(work.archive, path, BLOCK_BYTES);

	/* A name that is not in the locale's character set is only a warning. */
	while (good && status != ARCHIVE_FATAL && status != ARCHIVE_EOF &&
	       ((status = libarchive.read_next_header(work.archive, &entry)) == ARCHIVE_OK ||
		status == ARCHIVE_WARN)) {
		good = unpack_entry(&work, entry, error);
		if (only_first_entry)
			status = ARCHIVE_EOF;
	}
	good = good && (status == ARCHIVE_EOF || libarchive_fail(work.archive, path, error));
	libarchive.read_free(work.archive);
	return good;
}

/* A look first, so that a refusal is quick and fills no disk. */
bool tree_unpack(const char *path, const char *folder, bool only_first_entry, struct error *error)
{
	return libarchive_load(error) && (only_first_entry || read_through(path, NULL, false, error)) &&
	       read_through(path, folder, only_first_entry, error);
}
