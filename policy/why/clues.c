#include "policy/why/clues.h"

#include <stdlib.h>
#include <string.h>

struct clue *clues_add(struct clues *clues, struct clue clue, const char *format, ...)
{
	va_list values;

	va_start(values, format);

	char *text = memory_format(format, values);

	va_end(values);
	clue.text = arena_text(&clues->arena, text_clean(text));
	free(text);
	clues->items = memory_grow(clues->items, clues->count, sizeof(clue));
	clues->items[clues->count] = clue;
	return &clues->items[clues->count++];
}

void clues_free(struct clues *clues)
{
	free(clues->items);
	arena_free(&clues->arena);
	*clues = (struct clues){0};
}
