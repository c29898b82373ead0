/* The caller owns the buffer; the function that fails fills it. */
#pragma once

#include "util/text.h"

struct error {
	char text[512];
};

/* Is false, so that `return error_set(...)` ends a function that failed. */
#define error_set(error, ...) (TEXT_FORMAT((error)->text, __VA_ARGS__), error_failed())

static inline bool error_failed(void)
{
	return false;
}

/* Whether an errno speaks of our process (its memory, descriptors or rights) rather than of the node. */
bool error_is_ours(int number);
