#include "admin/cli/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void table_add(struct table *table, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *cell = memory_format(format, values);
	va_end(values);

	table->cells = memory_grow(table->cells, table->count, sizeof(*table->cells));
	table->cells[table->count++] = arena_text(&table->arena, cell[0] ? text_clean(cell) : "-");
	free(cell);
}

void table_add_row(struct table *table, const char *const *cells)
{
	for (size_t i = 0; i < table->columns; i++)
		table_add(table, "%s", cells[i]);
}

void table_print(struct table *table)
{
	size_t *widths = arena_new(&table->arena, table->columns, sizeof(*widths));

	for (size_t i = 0; i < table->count; i++)
		widths[i % table->columns] = MAX(widths[i % table->columns], strlen(table->cells[i]));
	for (size_t i = 0; i < table->count; i++) {
		if ((i + 1) % table->columns)
			printf("%-*s  ", (int)widths[i % table->columns], table->cells[i]);
		else
			puts(table->cells[i]);
	}
	table_free(table);
}

void table_free(struct table *table)
{
	free(table->cells);
	arena_free(&table->arena);
}
