/* Keeps each message once, counts its repeats, and limits each meaning by itself, so that no flood hides a cause.
 */
#pragma once

#include "policy/logs/evidence.h"

enum { COLLECTION_SLOTS = 1 << 16, COLLECTION_HOST_BITS = 1 << 20 };

/* Starts zeroed. */
struct collection {
	uint16_t slots[COLLECTION_SLOTS]; /* a hash table of places in the evidence, from 1 on */
	uint8_t hosts_met[COLLECTION_HOST_BITS / 8];
	uint32_t kept[LOG_MEANINGS];
	uint32_t read[LOG_MEANINGS];
};

/* Reading a message in full takes microseconds. Past the first limit, only a new host's is; past the second, none.
 */
enum { MOST_READ_OF_ANY_HOST = 4096, MOST_READ = 2 * MOST_READ_OF_ANY_HOST };

bool collection_has_room(const struct collection *collection, enum log_meaning meaning);

/* Whether a message of this host is past the limits. */
bool collection_has_enough(const struct collection *collection, enum log_meaning meaning, const char *host,
			   size_t length);

/* Counts a message that is read in full. */
void collection_admit(struct collection *collection, enum log_meaning meaning, const char *host, size_t length);

void collection_add(struct collection *collection, struct job_logs *logs, const struct log_evidence *evidence);
