/* Allocation that cannot fail: without memory the program exits with the status of the verdict `unknown`. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* For what another allocator returned. */
void *memory_check(void *allocated) __attribute__((returns_nonnull));

/* Zeroed. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more item in an array that only this function has grown, doubling as needed. */
void *memory_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* As vasprintf: the caller frees the text. */
char *memory_format(const char *format, va_list values) __attribute__((format(printf, 1, 0), returns_nonnull));

/* Many small objects that are freed together. Starts as {0}. */
struct arena {
	struct arena_block *last;
};

void *arena_new(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);
