#include "probe/logs/collection.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/text.h"

_Static_assert(LOG_MEANINGS *MOST_EVIDENCE_OF_A_MEANING < COLLECTION_SLOTS / 2, "the table must stay sparse");

bool collection_has_room(const struct collection *collection, enum log_meaning meaning)
{
	return collection->read[meaning] < MOST_READ && collection->kept[meaning] < MOST_EVIDENCE_OF_A_MEANING;
}

static size_t host_bit(enum log_meaning meaning, const char *host, size_t length)
{
	return (hash_add(HASH_START + meaning, host, length) >> 8) % COLLECTION_HOST_BITS;
}

bool collection_has_enough(const struct collection *collection, enum log_meaning meaning, const char *host,
			   size_t length)
{
	size_t bit = host_bit(meaning, host, length);

	return collection->read[meaning] >= MOST_READ_OF_ANY_HOST && collection->hosts_met[bit / 8] & 1U << bit % 8;
}

void collection_admit(struct collection *collection, enum log_meaning meaning, const char *host, size_t length)
{
	size_t bit = host_bit(meaning, host, length);

	collection->hosts_met[bit / 8] |= (uint8_t)(1U << bit % 8);
	collection->read[meaning]++;
}

/* Ranks tell two ends apart only where nothing better does. */
static int telling_rank(const struct log_end *end)
{
	if (end->host[0] || end->address[0] || end->gid[0] || end->lid != NOT_KNOWN)
		return NOT_KNOWN;
	return end->rank != NOT_KNOWN ? end->rank : end->task;
}

static bool is_same_end(const struct log_end *a, const struct log_end *b)
{
	return text_equal(a->host, b->host) && text_equal(a->device, b->device) &&
	       text_equal(a->address, b->address) && text_equal(a->gid, b->gid) && a->port == b->port &&
	       a->lid == b->lid && telling_rank(a) == telling_rank(b);
}

static uint64_t hash_end(uint64_t hash, const struct log_end *end)
{
	const char *const texts[] = {end->host, end->device, end->address, end->gid};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		hash = hash_text(hash, texts[i]);
	return hash_add(hash, (int[]){end->port, end->lid, telling_rank(end)}, 3 * sizeof(int));
}

static void add_repeat(struct log_evidence *known, const struct log_evidence *repeat)
{
	bool is_at_start = known->is_at_start && repeat->is_at_start;
	uint64_t count = known->count + 1;

	/* A message of several lines is added late. */
	if (known->file == repeat->file && repeat->offset < known->offset)
		*known = *repeat;
	known->count = count;
	known->is_at_start = is_at_start;
}

void collection_add(struct collection *collection, struct job_logs *logs, const struct log_evidence *evidence)
{
	uint64_t hash = hash_end(hash_end(HASH_START + evidence->meaning, &evidence->reporter), &evidence->peer);
	size_t slot = (hash >> 8) % COLLECTION_SLOTS;

	for (; collection->slots[slot]; slot = (slot + 1) % COLLECTION_SLOTS) {
		struct log_evidence *known = &logs->evidence[collection->slots[slot] - 1];

		if (known->meaning == evidence->meaning && is_same_end(&known->reporter, &evidence->reporter) &&
		    is_same_end(&known->peer, &evidence->peer)) {
			add_repeat(known, evidence);
			return;
		}
	}
	if (collection->kept[evidence->meaning] == MOST_EVIDENCE_OF_A_MEANING) {
		logs->left_out++;
		return;
	}
	collection->kept[evidence->meaning]++;
	logs->evidence = memory_grow(logs->evidence, logs->count, sizeof(*logs->evidence));
	logs->evidence[logs->count++] = *evidence;
	collection->slots[slot] = (uint16_t)logs->count;
}
