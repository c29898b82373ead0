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

/* What an errno says that our process lacked, from the weakest evidence to the strongest. */
enum lack {
	LACK_NONE,     /* it speaks of the node */
	LACK_POSSIBLE, /* only if a call has just failed with it: sysfs also answers so for a fact that it withholds
			*/
	LACK_PRIVILEGE, /* such as locked memory; sysfs also answers so for what only root may read */
	LACK_RESOURCE,	/* memory or descriptors: also if a library only left it behind */
};

enum lack error_lack(int number);

static inline bool error_is_ours(int number)
{
	return error_lack(number) != LACK_NONE;
}
