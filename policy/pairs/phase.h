/* One step of a pair check: rounds that ask one question at one MTU, and then retries. */
#pragma once

#include "policy/pairs/blame.h"
#include "policy/pairs/evidence.h"
#include "policy/pairs/pair_check.h"

struct phase {
	struct pair_check *pair_check;
	enum question question;
	int mtu_bytes; /* may be NOT_KNOWN */
	size_t first_pair_test;
	unsigned kind;
	struct blame blame;
};

struct phase phase_begin(struct pair_check *pair_check, enum question question, int mtu_bytes);

/* These do nothing once time is up, and leave out pairs that share no rail. */
void phase_run_round(struct phase *phase, const struct pairing *pairs, size_t count, bool is_retry,
		     const char *purpose);
void phase_run_schedule(struct phase *phase, enum schedule schedule, const char *purpose);

/* Starts the blame afresh from all of the phase's pair tests, and counts none of them as a retry. */
void phase_review(struct phase *phase);

/* Reviews, and then runs retries until there is nothing more to learn. */
void phase_retry_suspects(struct phase *phase);
