#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "util/contract.h"
#include "util/file.h"

/* In a child's file, these tell our lines from a library's. */
#define ERROR_MARK "\037E"
#define VERBOSE_MARK "\037V"

enum { MOST_RELAYED_BYTES = 1 << 20 };

static bool verbose, is_in_child;

void log_set_verbose(bool is_verbose)
{
	verbose = is_verbose;
}

/* One write, so that no other writer gets in between. A library may have left its line open. */
static void emit(bool is_error, char *text)
{
	char line[LOG_LINE_BYTES];
	const char *prefix = !is_in_child ? LOG_PREFIX : is_error ? "\n" ERROR_MARK : "\n" VERBOSE_MARK;

	TEXT_FORMAT(line, "%s%.*s\n", prefix, (int)(sizeof(line) - sizeof(LOG_PREFIX) - 1), text_clean(text));
	file_write_all(STDERR_FILENO, line, strlen(line));
	if (is_in_child)
		return;
	openlog("fabric-check", 0, LOG_DAEMON);
	syslog(is_error ? LOG_ERR : LOG_INFO, "%s", text);
}

static __attribute__((format(printf, 2, 0))) void emit_formatted(bool is_error, const char *format, va_list values)
{
	int cause = errno;
	char text[LOG_LINE_BYTES];

	vsnprintf(text, sizeof(text), format, values);
	emit(is_error, text);
	errno = cause;
}

void log_verbose(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	if (verbose)
		emit_formatted(false, format, values);
	va_end(values);
}

void log_error(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	emit_formatted(true, format, values);
	va_end(values);
}

int log_open_for_child(void)
{
	int fd = memfd_create("fabric-check.log", MFD_CLOEXEC);

	/* Or the child's threads would write over each other. */
	if (fd >= 0)
		fcntl(fd, F_SETFL, O_APPEND);
	return fd;
}

void log_set_relayed(bool is_relayed)
{
	is_in_child = is_relayed;
}

/* The end counts most: it says why the child stopped. */
static char *read_end(int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || status.st_size == 0)
		return NULL;

	size_t size = MIN((size_t)status.st_size, MOST_RELAYED_BYTES);
	char *text = calloc(size + 1, 1);
	ssize_t got = text ? pread(fd, text, size, status.st_size - (off_t)size) : 0;

	for (ssize_t i = 0; i < got; i++)
		if (!text[i])
			text[i] = '?';
	return text;
}

void log_relay(int fd)
{
	char *text = read_end(fd), *ours, *rest;

	close(fd);
	if (!text)
		return;

	/* libslurm gives the cause in the lines before its fatal one. */
	bool is_fatal = strstr(text, "fatal: ") != NULL;

	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		if ((ours = text_after_prefix(line, ERROR_MARK)) || (ours = text_after_prefix(line, VERBOSE_MARK)))
			emit(text_starts(line, ERROR_MARK), ours);
		else if (verbose || is_fatal)
			emit(is_fatal, text_starts(line, LOG_PREFIX) ? line + strlen(LOG_PREFIX) : line);
	}
	free(text);
}
