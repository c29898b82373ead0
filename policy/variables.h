/* A set of environment variables, in the order in which they were first set. Starts as {0}. */
#pragma once

#include "util/text.h"

struct variables {
	struct variable {
		char *name, *value;
		bool is_per_node;
	} * items;
	size_t count;
	struct withheld {
		char *name, *reason;
		char *value; /* that it would have had, or NULL */
	} * withheld;
	size_t withheld_count;
};

/* A value that is NULL or empty removes the variable: UCX takes an empty list as "none". */
void variables_set(struct variables *variables, const char *name, const char *value);
void variables_format(struct variables *variables, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Adds an item to a comma-separated list. */
void variables_extend(struct variables *variables, const char *name, const char *item);

/* Removes it if it is set, and keeps the reason until it is set again. */
void variables_withhold(struct variables *variables, const char *name, const char *reason);

/* NULL unless it is withheld. */
const char *variables_why_withheld(const struct variables *variables, const char *name);

/* Does nothing if it is not set. */
void variables_mark_per_node(struct variables *variables, const char *name);

/* Adds those of `from`, the withheld too. */
void variables_copy(struct variables *to, const struct variables *from);

const char *variables_get(const struct variables *variables, const char *name);
void variables_free(struct variables *variables);
