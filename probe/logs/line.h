/* Cuts the text about a message out of raw bytes, as printable ASCII without colours. A carriage return ends a
 * line. */
#pragma once

#include <stdint.h>

/* How far a line is read on each side of a mark. */
enum { LONGEST_LEAD = 512, LONGEST_REST = 1024 };

/* From `start` to its line's end, but not past `limit`. */
void line_copy_rest(char copy[LONGEST_REST + 1], const char *start, const char *limit);

/* From its line's start to `end`, but not from before `limit`. */
void line_copy_lead(char copy[LONGEST_LEAD + 1], const char *limit, const char *end);

uint64_t line_count_feeds(const char *start, const char *end);
