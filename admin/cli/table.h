/* Columns as wide as their content, on standard output. Cells are made printable. Starts as {.columns = N}. */
#pragma once

#include "util/memory.h"
#include "util/text.h"

struct table {
	size_t columns;
	char **cells;
	size_t count;
	struct arena arena;
};

/* Cells fill the rows from the left. */
void table_add(struct table *table, const char *format, ...) PRINTF_LIKE(2);
void table_add_row(struct table *table, const char *const *cells);

/* Prints the table and frees it. */
void table_print(struct table *table);
void table_free(struct table *table);
