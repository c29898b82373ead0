#include "spank/output.h"

#include <errno.h>
#include <poll.h>
#include <slurm/spank.h>
#include <string.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/contract.h"
#include "util/text.h"

bool output_await(int fd, int64_t deadline_ms)
{
	struct pollfd watched = {.fd = fd, .events = POLLIN};
	int64_t left_ms = deadline_ms - clock_now_ms();

	return left_ms > 0 && TEMP_FAILURE_RETRY(poll(&watched, 1, (int)left_ms)) > 0;
}

static void log_line(const char *line, size_t length)
{
	if (length)
		slurm_info("%s%.*s",
			   length >= strlen(LOG_PREFIX) && text_starts(line, LOG_PREFIX) ? "" : LOG_PREFIX,
			   (int)length, line);
}

/* Returns what is left, moved to the front. A line that fills the buffer is broken between two words. */
static size_t log_whole_lines(char text[LOG_LINE_BYTES], size_t length)
{
	const char *line = text, *end;

	for (; (end = memchr(line, '\n', length - (size_t)(line - text))); line = end + 1)
		log_line(line, (size_t)(end - line));
	if (line == text && length == LOG_LINE_BYTES) {
		end = memrchr(text, ' ', length);
		log_line(text, end ? (size_t)(end - text) : length);
		line = end ? end + 1 : text + length;
	}
	length -= (size_t)(line - text);
	memmove(text, line, length);
	return length;
}

bool output_relay(int fd, int64_t deadline_ms)
{
	char text[LOG_LINE_BYTES] = "";
	size_t length = 0;
	ssize_t got = 1;

	while (output_await(fd, deadline_ms) &&
	       (got = TEMP_FAILURE_RETRY(read(fd, text + length, sizeof(text) - length))) > 0)
		length = log_whole_lines(text, length + (size_t)got);
	log_line(text, length);
	return got <= 0;
}
