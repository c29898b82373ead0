/* FNV-1a: tells whether something changed. It does not resist forgery. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_add(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
	return hash;
}

/* A hash and a number as one term of a sum, whatever the byte order. Plain FNV hashes would cancel each other. */
static inline uint64_t hash_term(uint64_t hash, uint64_t number)
{
	for (int shift = 0; shift < 64; shift += 8) {
		hash = hash_add(hash, &(unsigned char){(unsigned char)(number >> shift)}, 1);
		hash ^= hash >> 29;
	}
	return (hash ^ hash >> 32) * HASH_START;
}

/* With its end, so that two texts in a row are not one. NULL is not the empty text. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
	return text ? hash_add(hash, text, strlen(text) + 1) : hash_term(hash, 0);
}
