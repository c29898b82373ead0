#include "probe/logs/sieve.h"

#include <string.h>

#include "util/memory.h"

enum { SAMPLE = 6, STRIDE = SHORTEST_MARK - SAMPLE + 1, HASH_BITS = 16 };

/* One place in one mark where a sample may fall. */
struct place {
	uint64_t head; /* the mark's first bytes, which rule out nearly every false alarm */
	const struct log_family *family;
	uint16_t next; /* with the same hash, or 0 */
	uint8_t offset;
	uint8_t length;
};

struct sieve {
	uint8_t is_used[1 << HASH_BITS]; /* beside `first`, so that the common case stays in the fastest cache */
	uint16_t first[1 << HASH_BITS];
	struct place places[]; /* from 1 on */
};

static uint64_t load(const char *text)
{
	uint64_t word;

	memcpy(&word, text, sizeof(word));
	return word;
}

static size_t hash_sample(const char *text)
{
	enum { UNUSED_BITS = 8 * (sizeof(uint64_t) - SAMPLE) };
	uint64_t word = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? load(text) : __builtin_bswap64(load(text));

	return word * (UINT64_C(0x9e3779b97f4a7c15) << UNUSED_BITS) >> (64 - HASH_BITS);
}

struct sieve *sieve_new(void)
{
	struct sieve *sieve =
		memory_new(1, sizeof(*sieve) + (1 + log_family_count * STRIDE) * sizeof(struct place));
	uint16_t count = 0;

	for (const struct log_family *family = log_families; family < log_families + log_family_count; family++) {
		char mark[SIEVE_SLACK] = "";
		size_t length = strnlen(family->mark, sizeof(mark));

		memcpy(mark, family->mark, length);
		for (size_t offset = 0; offset < STRIDE; offset++) {
			size_t hash = hash_sample(mark + offset);

			sieve->places[++count] = (struct place){load(mark), family, sieve->first[hash],
								(uint8_t)offset, (uint8_t)length};
			sieve->first[hash] = count;
			sieve->is_used[hash] = true;
		}
	}
	return sieve;
}

/* Compares what follows the head, by words: in a flood, calls to memcmp would cost a fifth of the time. */
static bool is_mark(const char *text, const char *mark, size_t length)
{
	size_t last = length - sizeof(uint64_t);

	for (size_t i = sizeof(uint64_t); i < last; i += sizeof(uint64_t))
		if (load(text + i) != load(mark + i))
			return false;
	return load(text + last) == load(mark + last);
}

/* The next sample that may lie in a mark, or one from `end` on. */
static const char *skip(const struct sieve *sieve, const char *sample, const char *end)
{
	const uint8_t *is_used = sieve->is_used;

	for (; sample < end; sample += 4 * STRIDE) {
		if (is_used[hash_sample(sample)])
			return sample;
		if (is_used[hash_sample(sample + STRIDE)])
			return sample + STRIDE;
		if (is_used[hash_sample(sample + 2 * STRIDE)])
			return sample + 2 * STRIDE;
		if (is_used[hash_sample(sample + 3 * STRIDE)])
			return sample + 3 * STRIDE;
	}
	return sample;
}

void sieve_search(const struct sieve *sieve, const char *start, const char *stop, sieve_found *found, void *context)
{
	const char *end = stop + STRIDE - 1;

	for (const char *sample = start + STRIDE - 1; (sample = skip(sieve, sample, end)) < end; sample += STRIDE)
		for (uint16_t i = sieve->first[hash_sample(sample)]; i; i = sieve->places[i].next) {
			const struct place *place = &sieve->places[i];
			const char *mark = sample - place->offset;

			if (load(mark) == place->head && mark < stop &&
			    is_mark(mark, place->family->mark, place->length))
				found(context, place->family, mark, place->length);
		}
}
