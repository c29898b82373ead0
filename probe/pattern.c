#include "probe/pattern.h"

#include <string.h>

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
