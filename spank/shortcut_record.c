#include "spank/shortcut_record.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/shortcut/fingerprint.h"
#include "util/shortcut/line.h"

struct record {
	const struct shortcut_item *item;
	char *line;
};

/* Making a file, mending its mode and setting it aside are the program's work. */
static int open_if_in_order(const struct shortcut_item *item)
{
	struct stat status;
	int fd = shortcut_may_open(item->path) ? open(item->path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK) : -1;

	if (fd < 0 || (fstat(fd, &status) == 0 && status.st_mode == (S_IFREG | item->mode) &&
		       status.st_size < item->most_bytes))
		return fd;
	close(fd);
	return -1;
}

/* The public copy comes first: if the other then fails, the program writes no job's record twice. */
static bool append(const void *context, size_t index)
{
	const struct record *records = context;
	int whole = open_if_in_order(records[0].item), public = open_if_in_order(records[1].item);
	bool is_written = whole >= 0 && public >= 0 && line_append(public, records[1].line) &&
			  line_append(whole, records[0].line);

	(void)index;
	close(whole);
	close(public);
	return is_written;
}

enum light_answer shortcut_record(const struct shortcut *shortcut, const struct hole_values *values,
				  int64_t deadline_ms)
{
	static struct record records[SHORTCUT_RECORDS];
	enum light_answer answer = LIGHT_NO;

	for (size_t i = 0; i < SHORTCUT_RECORDS; i++) {
		const struct shortcut_item *item = &shortcut->items[shortcut->count - SHORTCUT_RECORDS + i];
		char *text = holes_fill(item->text, values);

		records[i] = (struct record){item, text ? line_frame(text) : NULL};
		free(text);
	}
	if (records[0].line && records[1].line)
		answer = light_children_ask((struct light_work){append, records, 1, -1, deadline_ms});
	for (size_t i = 0; i < SHORTCUT_RECORDS && answer != LIGHT_ABANDONED; i++)
		free(records[i].line);
	return answer;
}
