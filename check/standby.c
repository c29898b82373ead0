#include "check/standby.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/memory.h"

/* The kernel is releasing their devices. One that takes longer is abandoned. */
enum { EXIT_MS = 100 };

void standbys_add(struct standbys *standbys, const char *device, const struct child *child, int line)
{
	standbys->items = memory_grow(standbys->items, standbys->count, sizeof(*standbys->items));

	struct standby *added = &standbys->items[standbys->count++];

	*added = (struct standby){.child = *child, .line = line};
	TEXT_COPY(added->device, device);
	child_free(&added->child);
}

bool standbys_hand_over(struct standbys *standbys, const char *device, const void *order, size_t size,
			struct child *child, int *line)
{
	for (size_t i = 0; standbys && i < standbys->count; i++) {
		struct standby *at = &standbys->items[i];

		if (!text_equal(at->device, device) ||
		    send(at->line, order, size, MSG_NOSIGNAL | MSG_DONTWAIT) != (ssize_t)size)
			continue;
		*child = at->child;
		*line = at->line;
		*at = standbys->items[--standbys->count];
		return true;
	}
	return false;
}

void standbys_dismiss(struct standbys *standbys)
{
	if (!standbys)
		return;

	int64_t deadline_ms = clock_now_ms() + EXIT_MS;

	for (size_t i = 0; i < standbys->count; i++)
		close(standbys->items[i].line);
	for (size_t i = 0; i < standbys->count; i++) {
		child_await(&standbys->items[i].child, 1, deadline_ms);
		child_free(&standbys->items[i].child);
	}
	free(standbys->items);
	*standbys = (struct standbys){.serve = standbys->serve};
}
