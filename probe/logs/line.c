#include "probe/logs/line.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { ESCAPE = 0x1b };

/* The compiler makes these of the processor's vectors, where it has any. */
typedef signed char block __attribute__((vector_size(16)));

static block load(const char *text)
{
	block bytes;

	memcpy(&bytes, text, sizeof(bytes));
	return bytes;
}

static bool is_printable_block(const char *text)
{
	block bytes = load(text), others = (bytes < ' ') | (bytes > '~');
	uint64_t halves[2];

	memcpy(halves, &others, sizeof(halves));
	return !(halves[0] | halves[1]);
}

static bool is_printable(char c)
{
	return c >= ' ' && c <= '~';
}

static bool ends_line(char c)
{
	return c == '\n' || c == '\r';
}

/* Moves to the last byte of a colour's or a cursor's code. */
static const char *skip_sequence(const char *escape, const char *end)
{
	const char *next = escape + 2;

	while (next < end && *next >= ' ' && *next < '@')
		next++;
	return next < end && is_printable(*next) ? next : next - 1;
}

static void clean(char *copy, const char *text, const char *end)
{
	for (; text < end && !ends_line(*text); text++)
		if (is_printable(*text))
			*copy++ = *text;
		else if (*text == ESCAPE && text + 1 < end && text[1] == '[')
			text = skip_sequence(text, end);
		else if (*text == '\t')
			*copy++ = ' ';
		else if (*text) /* a network file system leaves holes of NUL bytes */
			*copy++ = '?';
	*copy = '\0';
}

static void copy_line(char *copy, const char *text, const char *end)
{
	for (; end - text >= (ptrdiff_t)sizeof(block) && is_printable_block(text); text += sizeof(block))
		copy = mempcpy(copy, text, sizeof(block));
	clean(copy, text, end);
}

void line_copy_rest(char copy[LONGEST_REST + 1], const char *start, const char *limit)
{
	copy_line(copy, start, limit - start > LONGEST_REST ? start + LONGEST_REST : limit);
}

void line_copy_lead(char copy[LONGEST_LEAD + 1], const char *limit, const char *end)
{
	const char *start = end - limit > LONGEST_LEAD ? end - LONGEST_LEAD : limit;
	const char *found = memrchr(start, '\n', (size_t)(end - start));

	start = found ? found + 1 : start;
	found = memrchr(start, '\r', (size_t)(end - start));
	copy_line(copy, found ? found + 1 : start, end);
}

uint64_t line_count_feeds(const char *start, const char *end)
{
	enum { STEP = 4 * sizeof(block), MOST_STEPS = 31 }; /* so that no byte of `sums` overflows */
	uint64_t count = 0;

	while (end - start >= STEP) {
		block sums = {0};

		for (int i = 0; i < MOST_STEPS && end - start >= STEP; i++, start += STEP)
			sums -= (load(start) == '\n') + (load(start + sizeof(block)) == '\n') +
				(load(start + 2 * sizeof(block)) == '\n') +
				(load(start + 3 * sizeof(block)) == '\n');
		for (size_t i = 0; i < sizeof(block); i++)
			count += (uint64_t)sums[i];
	}
	for (; start < end; start++)
		count += *start == '\n';
	return count;
}
