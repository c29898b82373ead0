#include "probe/logs/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/logs/parser.h"
#include "util/array.h"

#define UNPACK(format, command) "is compressed with " format "; give --log <(" command " FILE)"
#define CONVERT "is in UTF-16 or UTF-32; give --log <(iconv -f UTF-16 -t UTF-8 FILE)"
#define SIGNATURE(bytes, refusal)                                                                                  \
	{                                                                                                          \
		bytes, sizeof(bytes) - 1, refusal                                                                  \
	}

enum { HEAD = 16 };

/* Searching these would find nothing, which would pass for a clean log. */
static const struct {
	const char *bytes;
	size_t size;
	const char *refusal;
} signatures[] = {
	SIGNATURE("\x1f\x8b", UNPACK("gzip", "zcat")),
	SIGNATURE("\xfd\x37zXZ", UNPACK("xz", "xzcat")),
	SIGNATURE("\x28\xb5\x2f\xfd", UNPACK("zstd", "zstdcat")),
	SIGNATURE("BZh", UNPACK("bzip2", "bzcat")),
	SIGNATURE("\x04\x22\x4d\x18", UNPACK("lz4", "lz4cat")),
	SIGNATURE("PK\3\4", UNPACK("zip", "unzip -p")),
	SIGNATURE("\xff\xfe", CONVERT),
	SIGNATURE("\xfe\xff", CONVERT),
	SIGNATURE("\0\0\xfe\xff", CONVERT),
};

/* Without a byte order mark, every other byte of plain text is NUL. */
static bool is_utf16(const char *head, size_t size)
{
	for (size_t i = 1; i < size; i++)
		if (!head[i] == !head[i - 1])
			return false;
	return size == HEAD;
}

static const char *refuse_content(const char *head, size_t size)
{
	for (size_t i = 0; i < COUNT_OF(signatures); i++)
		if (size >= signatures[i].size && !memcmp(head, signatures[i].bytes, signatures[i].size))
			return signatures[i].refusal;
	return is_utf16(head, size) ? CONVERT : NULL;
}

static const char *refuse_kind(const struct stat *status, enum log_origin origin)
{
	if (S_ISREG(status->st_mode))
		return NULL;
	if (S_ISFIFO(status->st_mode))
		return origin == LOG_NAMED_BY_CALLER ? NULL : "is a pipe, not a file";
	return S_ISDIR(status->st_mode) ? "is a folder, not a file" : "is a device or a socket, not a file";
}

/* Fewer than `size` only at the end. -1 with errno. */
static ssize_t read_fully(int fd, char *buffer, size_t size)
{
	size_t filled = 0;

	while (filled < size) {
		ssize_t count = read(fd, buffer + filled, size - filled);

		if (count < 0 && errno != EINTR)
			return -1;
		if (count == 0)
			break;
		filled += count > 0 ? (size_t)count : 0;
	}
	return (ssize_t)filled;
}

static const char *read_content(struct job_logs *logs, int fd, const struct stat *status)
{
	static const char utf8_mark[] = "\xef\xbb\xbf";
	size_t room;
	char *head = log_parser_room(logs, &room);
	ssize_t count = read_fully(fd, head, room = HEAD);
	const char *refusal = count < 0 ? NULL : refuse_content(head, (size_t)count);

	if (refusal)
		return refusal;
	if (count == 0 && S_ISFIFO(status->st_mode))
		return "is a pipe to which nothing was written";
	if (count >= (ssize_t)strlen(utf8_mark) && !memcmp(head, utf8_mark, strlen(utf8_mark)))
		memset(head, 0, strlen(utf8_mark));

	/* A job that still runs could write faster than we read. */
	for (off_t total = 0; count > 0;) {
		log_parser_take(logs, (size_t)count);
		total += count;
		if ((size_t)count < room || (S_ISREG(status->st_mode) && total > status->st_size))
			break;

		char *next = log_parser_room(logs, &room);

		count = read_fully(fd, next, room);
	}
	return count < 0 ? strerror(errno) : NULL;
}

static const char *read_open_file(struct job_logs *logs, const char *path, int fd, enum log_origin origin)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || fcntl(fd, F_SETFL, 0) != 0)
		return strerror(errno);

	const char *refusal = refuse_kind(&status, origin);

	if (refusal)
		return refusal;
	log_parser_begin(logs, path);
	refusal = read_content(logs, fd, &status);
	log_parser_end(logs);
	return refusal;
}

static const char *read_file(struct job_logs *logs, const char *path, enum log_origin origin)
{
	struct stat status;

	/* Before opening it too, which for a device is an act in itself. */
	const char *refusal = stat(path, &status) == 0 ? refuse_kind(&status, origin) : strerror(errno);

	if (refusal)
		return refusal;

	/* So as not to wait for a pipe's writer, who may never come. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd < 0)
		return strerror(errno);
	refusal = read_open_file(logs, path, fd, origin);
	close(fd);
	return refusal;
}

bool job_logs_read(struct job_logs *logs, const char *path, enum log_origin origin, struct error *error)
{
	const char *refusal = read_file(logs, path, origin);

	if (!refusal)
		return true;
	TEXT_FORMAT(error->text, "%.384s: %s", path, refusal);
	text_clean(error->text);
	return false;
}

void job_logs_free(struct job_logs *logs)
{
	log_parser_free(logs->parser);
	free(logs->evidence);
	*logs = (struct job_logs){0};
}
