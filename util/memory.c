#include "util/memory.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_UNKNOWN = 3 };

struct arena_block {
	struct arena_block *previous;
	max_align_t data[];
};

void *memory_check(void *allocated)
{
	if (allocated)
		return allocated;
	fputs("fabric-check: out of memory\n", stderr);
	_exit(EXIT_UNKNOWN);
}

void *memory_new(size_t count, size_t size)
{
	return memory_check(calloc(count ? count : 1, size));
}

void *memory_grow(void *items, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (count & (count - 1))
		return items;
	return memory_check(reallocarray(items, count ? 2 * count : 1, size));
}

char *memory_format(const char *format, va_list values)
{
	char *text;

	return memory_check(vasprintf(&text, format, values) < 0 ? NULL : text);
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;
	bool is_too_large = __builtin_mul_overflow(count, size, &bytes) ||
			    __builtin_add_overflow(bytes, sizeof(struct arena_block), &bytes);
	struct arena_block *block = memory_check(is_too_large ? NULL : calloc(1, bytes));

	block->previous = arena->last;
	arena->last = block;
	return block->data;
}

char *arena_text(struct arena *arena, const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(arena_new(arena, size, 1), text, size);
}

void arena_free(struct arena *arena)
{
	while (arena->last) {
		struct arena_block *block = arena->last;

		arena->last = block->previous;
		free(block);
	}
}
