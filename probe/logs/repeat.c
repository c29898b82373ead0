#include "probe/logs/repeat.h"

#include <string.h>

#include "probe/logs/shape.h"

void repeat_remember(struct repeat *repeat, const char *rest, const char *end, enum log_meaning meaning)
{
	const char *line_end = end - rest >= LONGEST_REPEAT ? memchr(rest, '\n', LONGEST_REPEAT) : NULL;

	repeat->length = line_end ? (size_t)(line_end - rest) + 1 : 0;
	repeat->meaning = meaning;
	memcpy(repeat->rest, rest, repeat->length);
}

/* A status, a signal or an event has at most three digits, and is no later part of an address. */
static bool may_tell_meaning(const char *text, size_t place)
{
	size_t first = place, last = place;

	while (first && is_digit(text[first - 1]))
		first--;
	while (is_digit(text[last + 1]))
		last++;
	return last - first < 3 && !(first && text[first - 1] == '.');
}

static bool are_alike(const struct repeat *repeat, const struct log_family *family, const char *rest, size_t from,
		      size_t to)
{
	for (size_t i = from; i < to; i++)
		if (rest[i] != repeat->rest[i] && (!is_digit(rest[i]) || !is_digit(repeat->rest[i]) ||
						   (!family->ignores_numbers && may_tell_meaning(repeat->rest, i))))
			return false;
	return true;
}

bool repeat_means_the_same(const struct repeat *repeat, const struct log_family *family, const char *rest,
			   const char *end)
{
	enum { WORD = sizeof(uint64_t) };
	size_t length = repeat->length, i = 0;

	if (!length || (size_t)(end - rest) < length)
		return false;
	for (; i + WORD <= length; i += WORD)
		if (memcmp(rest + i, repeat->rest + i, WORD) != 0 && !are_alike(repeat, family, rest, i, i + WORD))
			return false;
	return are_alike(repeat, family, rest, i, length);
}

const char *repeat_find_host(const struct repeat *repeat, const char *start, const char *mark)
{
	if ((size_t)(mark - start) <= repeat->distance)
		return NULL;

	const char *name = mark - repeat->distance;

	if (!repeat->host_length)
		return name[-1] == '\n' ? name : NULL;
	return name[repeat->host_length] == ':' && !is_name_character(name[-1]) ? name : NULL;
}
