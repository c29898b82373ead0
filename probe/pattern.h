/* Test data in which no two words are alike, so that lost, repeated and misplaced packets all show. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The buffer is aligned to eight bytes and has room up to the next multiple of eight. */
void pattern_fill(void *buffer, size_t size, uint64_t seed);

/* The offset of the first byte that differs, or `size`. */
size_t pattern_first_difference(const void *a, const void *b, size_t size);

/*
 * The same for memory that an adapter may still be writing: it waits that long for a difference to go. No byte
 * stands for the others, so it needs no barrier, and holds in whatever order the bytes land or the processor reads
 * them.
 */
size_t pattern_await(const char *wanted, const char *landing, size_t size, int64_t wait_ms);
