#include "admin/capture/unpack.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/capture/libarchive.h"
#include "util/memory.h"

enum { MOST_ENTRIES = 250000, MOST_DEPTH = 64, MOST_FILE_MIB = 4, MOST_TOTAL_MIB = 256, BLOCK_BYTES = 65536 };

struct unpacking {
	const struct libarchive *library;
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
	const char *target = work->library->entry_symlink(entry);
	mode_t type = work->library->entry_filetype(entry);
	int64_t size = work->library->entry_size(entry);

	if (!name || depth_of(name) < 0)
		return error_set(error, "%s: the path '%.200s' leaves the capture", work->path, name ? name : "");
	if (depth_of(name) > MOST_DEPTH)
		return error_set(error, "%s: nested deeper than the limit of %d folders", work->path, MOST_DEPTH);
	if (work->library->entry_hardlink(entry) ||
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
static mode_t mode_for(const struct unpacking *work, struct archive_entry *entry)
{
	mode_t mode = work->library->entry_perm(entry) & 0777;

	if (work->library->entry_gid(entry) == 0 && getegid() != 0 && (mode & S_IRWXG) >> 3 != (mode & S_IRWXO))
		mode &= (mode_t)~S_IRWXG;
	return mode | (S_ISDIR(work->library->entry_filetype(entry)) ? S_IRWXU : S_IRUSR);
}

static bool unpack_entry(struct unpacking *work, struct archive_entry *entry, struct error *error)
{
	const int flags = ARCHIVE_EXTRACT_PERM | ARCHIVE_EXTRACT_NO_OVERWRITE | ARCHIVE_EXTRACT_SECURE_SYMLINKS |
			  ARCHIVE_EXTRACT_SECURE_NODOTDOT;
	const char *name = work->library->entry_pathname(entry);
	char path[PATH_MAX];

	if (!is_acceptable(work, entry, name, error))
		return false;
	/* The folder itself stays private. */
	if (!work->folder || depth_of(name) == 0)
		return true;
	if (!TEXT_FORMAT(path, "%s/%s", work->folder, name))
		return error_set(error, "%s: the path '%.200s' is too long", work->path, name);
	work->library->entry_set_pathname(entry, path);
	work->library->entry_set_perm(entry, mode_for(work, entry));
	if (work->library->read_extract(work->archive, entry, flags) != ARCHIVE_OK)
		return libarchive_fail(work->archive, work->path, error);
	if (getegid() == 0 && work->library->entry_gid(entry) != 0 &&
	    lchown(path, (uid_t)-1, (gid_t)work->library->entry_gid(entry)) < 0 &&
	    !work->library->entry_symlink(entry)) {
		/*
		 * A user namespace may know no such group. To the check, a
		 * file that it shares is as good as open.
		 */
		mode_t mode = work->library->entry_perm(entry);

		chmod(path, mode | (mode & S_IRWXG) >> 3);
	}
	return true;
}

static bool unpack_entries(struct unpacking *work, struct error *error)
{
	struct archive_entry *entry;
	int status;

	if (work->library->read_open_filename(work->archive, work->path, BLOCK_BYTES) != ARCHIVE_OK)
		return libarchive_fail(work->archive, work->path, error);
	/* A name that is not in the locale's character set is only a warning. */
	while ((status = work->library->read_next_header(work->archive, &entry)) == ARCHIVE_OK ||
	       status == ARCHIVE_WARN)
		if (!unpack_entry(work, entry, error))
			return false;
	return status == ARCHIVE_EOF || libarchive_fail(work->archive, work->path, error);
}

static bool read_through(const char *path, const char *folder, struct error *error)
{
	struct unpacking work = {.library = libarchive_load(error), .path = path, .folder = folder};

	if (!work.library)
		return false;
	work.archive = memory_check(work.library->read_new());
	work.library->read_support_format_tar(work.archive);
	work.library->read_support_filter_gzip(work.archive);
	work.library->read_support_filter_bzip2(work.archive);
	work.library->read_support_filter_xz(work.archive);

	bool unpacked = unpack_entries(&work, error);

	work.library->read_free(work.archive);
	return unpacked;
}

/* A look first, so that a refusal is quick and fills no disk. */
bool unpack_archive(const char *path, const char *folder, struct error *error)
{
	return read_through(path, NULL, error) && read_through(path, folder, error);
}
