/* What the copier does to the files: it restores once, and then mirrors. */
#include "record/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/cables.h"
#include "record/journal.h"
#include "record/probe_cache.h"
#include "util/array.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/new_file.h"
#include "util/trust.h"

enum { PRIVATE_MODE = 0600, PUBLIC_MODE = 0644, MOST_BYTES = 16 << 20, OVERLAP_BYTES = 4096 };

/* What else is worth having back, as NODE.NAME. */
static const struct {
	const char *name;
	mode_t mode;
} others[] = {{"last-good.yaml", PRIVATE_MODE},
	      {"probes.passed", PUBLIC_MODE},
	      {CABLES_SUBJECT "." CABLES_KIND, PUBLIC_MODE}};

/* Each file of records is there four times: older and newer, whole and public. The others come first. */
enum { OTHERS = COUNT_OF(others), FILES = OTHERS + 4 * JOURNAL_FILES };

struct file {
	char own[PATH_MAX], copy[PATH_MAX];
	mode_t mode;
};

struct mirror {
	struct state own, copy;
	char folder[PATH_MAX];
	char identity[64]; /* another one for a folder that was made anew, or mounted since */
};

struct content {
	char *text;
	size_t size;
};

static void path_in(const struct state *state, size_t index, char path[PATH_MAX])
{
	if (index < OTHERS) {
		text_format(path, PATH_MAX, "%s/%s.%s", state->folder, state->node, others[index].name);
		return;
	}

	size_t place = index - OTHERS;
	struct journal_paths paths =
		journal_paths(state->folder, state->node, (enum journal_file)(place / 4), place % 2 == 0);

	text_copy(path, PATH_MAX, place % 4 < 2 ? paths.whole : paths.public);
}

static struct file file_at(const struct mirror *mirror, size_t index)
{
	struct file file = {.mode = (index - OTHERS) % 4 < 2 ? PRIVATE_MODE : PUBLIC_MODE};

	if (index < OTHERS)
		file.mode = others[index].mode;
	path_in(&mirror->own, index, file.own);
	path_in(&mirror->copy, index, file.copy);
	return file;
}

static bool failed_at(const char *path, struct error *error)
{
	return error_set(error, "%s: %s", path, strerror(errno));
}

/* One that is absent is empty. */
static bool read_content(const char *path, struct content *content, struct error *error)
{
	*content = (struct content){0};
	if (access(path, F_OK) < 0 && errno == ENOENT)
		return true;
	content->text = file_read_whole(path, MOST_BYTES, &content->size, error);
	return content->text;
}

/* Some file systems give every file one owner or one mode. */
static bool keeps_files_private(const char *folder, struct error *error)
{
	char path[PATH_MAX];
	struct stat status;

	TEXT_FORMAT(path, "%s/.lock", folder);

	int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, PRIVATE_MODE);
	bool is_made = (fd >= 0 && fstat(fd, &status) == 0) || failed_at(path, error);

	if (fd >= 0)
		close(fd);
	return is_made && ((status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO))) ||
			   error_set(error, "%s does not keep a file to its owner, and records name jobs", folder));
}

/* The shared folder is never made: where it is absent, its file system is not mounted. */
static bool open_mirror(struct mirror *mirror, const char *node, const char *folder, struct error *error)
{
	struct distrust why;
	struct stat status;

	TEXT_FORMAT(mirror->folder, "%s/%s", folder, node);
	mirror->own = state_of_records(node);
	mirror->copy = (struct state){STATE_WRITE, mirror->folder, node};
	if (trust_is_needed() && !trust_path(folder, &why))
		return error_set(error, "%s", why.error.text);
	if (!state_prepare(&mirror->own, error) || !state_prepare(&mirror->copy, error) ||
	    !keeps_files_private(mirror->folder, error))
		return false;
	if (stat(mirror->folder, &status) < 0)
		return failed_at(mirror->folder, error);
	TEXT_FORMAT(mirror->identity, "%jx %jx\n", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return true;
}

static size_t line_length(const struct content *content, size_t start)
{
	const char *end = memchr(content->text + start, '\n', content->size - start);

	return end ? (size_t)(end - content->text) - start : content->size - start;
}

struct known_lines {
	uint64_t *hashes;
	size_t count;
};

static int by_value(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static bool learn_lines(const char *path, struct known_lines *known, struct error *error)
{
	struct content content;

	if (!read_content(path, &content, error))
		return false;
	for (size_t at = 0, length; at < content.size; at += length + 1) {
		length = line_length(&content, at);
		known->hashes = memory_grow(known->hashes, known->count, sizeof(*known->hashes));
		known->hashes[known->count++] = hash_add(HASH_START, content.text + at, length);
	}
	if (known->count)
		qsort(known->hashes, known->count, sizeof(*known->hashes), by_value);
	free(content.text);
	return true;
}

/* In one write, as jobs may be appending too. The empty line ends one that was torn. */
static bool append_lines(const struct file *file, const char *lines, size_t size, struct error *error)
{
	int fd = open(file->own, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, file->mode);
	struct stat own = {0}, copy;
	bool is_new = fd >= 0 && fstat(fd, &own) == 0 && own.st_size == 0;
	bool is_written =
		(fd >= 0 && file_write_all(fd, lines + is_new, size - is_new)) || failed_at(file->own, error);

	/* When the file is dropped, its time says up to when records are gone. */
	if (is_new && stat(file->copy, &copy) == 0)
		futimens(fd, (struct timespec[]){copy.st_atim, copy.st_mtim});
	if (fd >= 0)
		close(fd);
	return is_written;
}

/* Only lines that the node lacks, so that a restore which was cut short can be done again. */
static bool restore_lines(const struct file *file, const struct known_lines *known, struct error *error)
{
	struct content copy;

	if (!read_content(file->copy, &copy, error))
		return false;

	char *lines = memory_new(copy.size + 2, 1), *end = lines;

	*end++ = '\n';
	for (size_t at = 0, length; at < copy.size; at += length + 1) {
		length = line_length(&copy, at);

		uint64_t hash = hash_add(HASH_START, copy.text + at, length);

		if (!length ||
		    (known->count && bsearch(&hash, known->hashes, known->count, sizeof(hash), by_value)))
			continue;
		end = mempcpy(end, copy.text + at, length);
		*end++ = '\n';
	}

	bool is_restored = end == lines + 1 || append_lines(file, lines, (size_t)(end - lines), error);

	free(lines);
	free(copy.text);
	return is_restored;
}

static bool restore_pair(const struct file *older, const struct file *newer, struct error *error)
{
	struct known_lines known = {0};
	bool is_restored = learn_lines(newer->own, &known, error) && learn_lines(older->own, &known, error) &&
			   restore_lines(older, &known, error) && learn_lines(older->own, &known, error) &&
			   restore_lines(newer, &known, error);

	free(known.hashes);
	return is_restored;
}

/* What the node has made since it booted is newer. */
static bool restore_other(const struct file *file, struct error *error)
{
	struct content copy;
	bool is_restored = read_content(file->copy, &copy, error) &&
			   (!copy.text || file_create(file->own, copy.text, copy.size, file->mode, error) ||
			    access(file->own, F_OK) == 0);

	free(copy.text);
	return is_restored;
}

/* It lies among the node's own files, and so is lost with them. */
static void path_of_mark(const char *node, char path[PATH_MAX])
{
	struct state own = state_of_records(node);

	state_path(&own, "copy", "restored", path);
}

bool copy_is_restored(const char *node)
{
	char mark[PATH_MAX];

	path_of_mark(node, mark);
	return access(mark, F_OK) == 0;
}

static bool restore(const struct mirror *mirror, bool *was_due, struct error *error)
{
	char mark[PATH_MAX], identity[sizeof(mirror->identity)] = "";

	path_of_mark(mirror->own.node, mark);
	file_read_start(AT_FDCWD, mark, identity, sizeof(identity) - 1);
	*was_due = !text_equal(identity, mirror->identity);
	for (size_t i = 0; *was_due && i < FILES; i++) {
		struct file file = file_at(mirror, i);

		if (i < OTHERS) {
			if (!restore_other(&file, error))
				return false;
			continue;
		}

		struct file newer = file_at(mirror, ++i);

		if (!restore_pair(&file, &newer, error))
			return false;
	}
	return !*was_due || file_replace(mark, mirror->identity, strlen(mirror->identity), PUBLIC_MODE, error);
}

/* False unless the copy ends as that much of the node's file does, and has got the rest. */
static bool extend(const struct file *file, const struct content *own)
{
	int fd = open(file->copy, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	off_t end = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
	size_t size = (size_t)MAX(end, 0), overlap = MIN(size, OVERLAP_BYTES);
	char tail[OVERLAP_BYTES];
	bool is_extended = size > 0 && size <= own->size &&
			   pread(fd, tail, overlap, (off_t)(size - overlap)) == (ssize_t)overlap &&
			   memcmp(tail, own->text + size - overlap, overlap) == 0 &&
			   file_write_all(fd, own->text + size, own->size - size);

	return fd >= 0 && close(fd) == 0 && is_extended;
}

static bool push(const struct file *file, bool only_grows, struct error *error)
{
	struct content own;
	bool is_pushed = read_content(file->own, &own, error) &&
			 (!own.text || (only_grows && extend(file, &own)) ||
			  file_replace(file->copy, own.text, own.size, file->mode, error));

	free(own.text);
	return is_pushed;
}

/* 0 for a file that is absent. */
static uint64_t version_of(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return 0;
	return hash_term(hash_term(hash_term(status.st_ino, (uint64_t)status.st_size), (uint64_t)status.st_mtime),
			 (uint64_t)status.st_mtim.tv_nsec);
}

bool copy_now(const struct state *state, const char *folder, struct error *error)
{
	static const struct probe_cache note = {"copy", "versions", 0};
	uint64_t copied[FILES] = {0};
	struct mirror mirror;
	bool was_restored, is_copied = true;
	int64_t stored_ms;

	if (!open_mirror(&mirror, state->node, folder, error) || !restore(&mirror, &was_restored, error))
		return false;
	if (!was_restored)
		probe_cache_load(state, &note, copied, sizeof(copied), &stored_ms);
	/* An older file goes first, so that its lines are there before the newer one is replaced. */
	for (size_t i = 0; is_copied && i < FILES; i++) {
		struct file file = file_at(&mirror, i);
		uint64_t version = version_of(file.own);

		if (version == copied[i] && (!version || access(file.copy, F_OK) == 0))
			continue;
		is_copied = push(&file, i >= OTHERS, error);
		copied[i] = is_copied ? version : 0;
	}
	probe_cache_store(state, &note, copied, sizeof(copied));
	return is_copied;
}
