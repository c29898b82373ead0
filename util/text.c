#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_WORD = 48 };

bool text_format(char *buffer, size_t size, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	int length = vsnprintf(buffer, size, format, values);
	va_end(values);
	return length >= 0 && (size_t)length < size;
}

bool text_copy(char *buffer, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	*(char *)mempcpy(buffer, text, length) = '\0';
	return text[length] == '\0';
}

bool text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list values;

	va_start(values, format);
	int length = vsnprintf(buffer + used, size - used, format, values);
	va_end(values);
	return length >= 0 && (size_t)length < size - used;
}

char *text_clean(char *text)
{
	for (unsigned char *at = (unsigned char *)text; *at; at++)
		if (*at < ' ' || *at > '~')
			*at = '?';
	return text;
}

char *text_trim(char *text)
{
	size_t start = strspn(text, " \t\r\n"), end = strlen(text);

	while (end > start && isspace((unsigned char)text[end - 1]))
		end--;
	memmove(text, text + start, end - start);
	text[end - start] = '\0';
	return text;
}

char *text_lower(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *text_after_prefix(char *text, const char *prefix)
{
	return text_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

bool text_is_identifier(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_')
			return false;
	return text[0] != '\0';
}

bool text_next_item(const char **list, char separator, char *item, size_t size)
{
	const char *end = strchrnul(*list, separator);

	if (!**list)
		return false;
	text_format(item, size, "%.*s", (int)(end - *list), *list);
	*list = *end ? end + 1 : end;
	return true;
}

bool text_list_holds(const char *list, char separator, const char *item)
{
	for (const char *end; *list; list = *end ? end + 1 : end) {
		end = strchrnul(list, separator);
		if ((size_t)(end - list) == strlen(item) && text_starts(list, item))
			return true;
	}
	return false;
}

bool text_to_number(const char *text, int base, int64_t most, int64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	long long value = strtoll(text, &end, base);

	if (errno || *end || value > most)
		return false;
	*number = value;
	return true;
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					 cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t typed = strlen(suggestion->word), length = strlen(name);

	if (typed > LONGEST_WORD || length > LONGEST_WORD)
		return;

	size_t distance = edit_distance(suggestion->word, typed, name, length);
	bool is_part = MIN(typed, length) >= 3 &&
		       (strcasestr(name, suggestion->word) || strcasestr(suggestion->word, name));

	if ((is_part || distance <= (length + 2) / 3) && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}
