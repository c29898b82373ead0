#include "admin/policy/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 9 };

void names_add(struct names *names, const char *name)
{
	names->items = memory_grow(names->items, names->count, sizeof(*names->items));
	names->items[names->count++] = name;
}

/* What comes before the number at a name's end. */
static size_t prefix_length(const char *name)
{
	size_t end = strlen(name), length = end;

	while (length > 0 && isdigit((unsigned char)name[length - 1]))
		length--;
	return end - length > MOST_DIGITS ? end : length;
}

static int compare_names(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	size_t prefix = prefix_length(a), other = prefix_length(b);
	int order = strncmp(a, b, prefix < other ? prefix : other);

	if (order || prefix != other)
		return order ? order : prefix < other ? -1 : 1;
	return strlen(a) == strlen(b) ? strcmp(a, b) : strlen(a) < strlen(b) ? -1 : 1;
}

void names_sort(struct names *names)
{
	size_t kept = 0;

	if (names->count)
		qsort(names->items, names->count, sizeof(*names->items), compare_names);
	for (size_t i = 0; i < names->count; i++)
		if (kept == 0 || !text_equal(names->items[kept - 1], names->items[i]))
			names->items[kept++] = names->items[i];
	names->count = kept;
}

static bool share_brackets(const char *a, const char *b)
{
	size_t prefix = prefix_length(a);

	return prefix == prefix_length(b) && a[prefix] && b[prefix] && strncmp(a, b, prefix) == 0;
}

/* A range is padded to the width of its first number. */
static bool is_in_run(const char *first, size_t steps, const char *number)
{
	char expected[32];

	TEXT_FORMAT(expected, "%0*lu", (int)strlen(first), strtoul(first, NULL, 10) + steps);
	return text_equal(expected, number);
}

static void print_brackets(const char *const *names, size_t count, FILE *out)
{
	size_t prefix = prefix_length(names[0]);

	fprintf(out, "%.*s[", (int)prefix, names[0]);
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && is_in_run(names[first] + prefix, end - first, names[end] + prefix))
			end++;
		fprintf(out, "%s%s", first ? "," : "", names[first] + prefix);
		if (end - first > 1)
			fprintf(out, "-%s", names[end - 1] + prefix);
	}
	fputc(']', out);
}

const char *names_fold(struct names *names, struct arena *arena)
{
	char *text = NULL;
	size_t size;
	FILE *out = memory_check(open_memstream(&text, &size));

	names_sort(names);
	for (size_t first = 0, end = 1; first < names->count; first = end++) {
		while (end < names->count && share_brackets(names->items[first], names->items[end]))
			end++;
		fputs(first ? "," : "", out);
		if (end - first > 1)
			print_brackets(names->items + first, end - first, out);
		else
			fputs(names->items[first], out);
	}
	fclose(out);

	const char *kept = arena_text(arena, memory_check(text));

	free(text);
	return kept;
}

void names_free(struct names *names)
{
	free(names->items);
	*names = (struct names){0};
}
