#include "util/shortcut/holes.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+:@"

enum { VALUE_BYTES = 64 };

static bool value_of(const char *hole, const struct hole_values *values, char value[VALUE_BYTES])
{
	const char *partition = values->partition;
	int64_t number = text_starts(hole, HOLE_JOB)	 ? values->job
			 : text_starts(hole, HOLE_PLACE) ? values->place
			 : text_starts(hole, HOLE_TIME)	 ? values->time
			 : text_starts(hole, HOLE_BEGAN) ? values->began
							 : 0;

	if (text_starts(hole, HOLE_PARTITION))
		return partition && partition[0] && !partition[strspn(partition, PLAIN)] &&
		       text_copy(value, VALUE_BYTES, partition);
	return number > 0 && text_format(value, VALUE_BYTES, "%lld", (long long)number);
}

char *holes_fill(const char *text, const struct hole_values *values)
{
	size_t size = strlen(text) + 1;

	for (const char *hole = text; (hole = strstr(hole, HOLE)); hole++)
		size += VALUE_BYTES;

	char *filled = malloc(size), *end = filled;

	if (!filled)
		return NULL;
	for (const char *hole; (hole = strstr(text, HOLE)); text = hole + strlen(HOLE_JOB)) {
		end = mempcpy(end, text, (size_t)(hole - text));
		if (!value_of(hole, values, end)) {
			free(filled);
			return NULL;
		}
		end += strlen(end);
	}
	memcpy(end, text, strlen(text) + 1);
	return filled;
}
