#include "probe/pattern.h"

#include <string.h>

#include "probe/poll_timer.h"

#define ODD_STEP UINT64_C(0x9e3779b97f4a7c15)

void pattern_fill(void *buffer, size_t size, uint64_t seed)
{
	uint64_t *words = buffer, word = seed * ODD_STEP;

	for (size_t i = 0; i < (size + 7) / 8; i++)
		words[i] = word += ODD_STEP;
}

size_t pattern_first_difference(const void *a, const void *b, size_t size)
{
	size_t offset = 0;

	if (memcmp(a, b, size) == 0)
		return size;
	/* The adapter may still be writing, so the difference may be gone by now. */
	while (offset < size && ((const char *)a)[offset] == ((const char *)b)[offset])
		offset++;
	return offset;
}

/* It goes on where it stopped: the timer would take a long scan for a loss of the processor, and never run out. */
size_t pattern_await(const char *wanted, const char *landing, size_t size, int64_t wait_ms)
{
	struct poll_timer timer = {.left_ms = wait_ms};
	size_t offset = 0;

	do
		offset += pattern_first_difference(wanted + offset, landing + offset, size - offset);
	while (offset < size && wait_ms > 0 && poll_timer_remains(&timer));
	return offset;
}
