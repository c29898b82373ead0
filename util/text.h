/* Text in fixed buffers. Writers cut what does not fit, always terminate, and say whether all of it fitted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)
#define TEXT_JOIN(array, separator, text)                                                                          \
	text_append(array, sizeof(array), "%s%s", (array)[0] ? (separator) : "", text)

bool text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
bool text_copy(char *buffer, size_t size, const char *text);
bool text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* Turns all but printable ASCII into '?', so that foreign text can't end a line or steer a terminal. */
char *text_clean(char *text);
char *text_trim(char *text);
char *text_lower(char *text);

bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);

/* What follows the prefix, or NULL if the text starts otherwise. */
char *text_after_prefix(char *text, const char *prefix);

/* Letters, digits and underscores. */
bool text_is_identifier(const char *text);

/* Copies the item at `*list` and moves past it; false at the end. */
bool text_next_item(const char **list, char separator, char *item, size_t size);
bool text_list_holds(const char *list, char separator, const char *item);

/* A whole text as a number from 0 to `most`. */
bool text_to_number(const char *text, int base, int64_t most, int64_t *number);

/* The ending of a noun that follows `count`. */
static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Finds the name that a typing error stood for. Start as {.word = typed}, then offer every name. */
struct suggestion {
	const char *word;
	const char *best; /* NULL while nothing is near */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
