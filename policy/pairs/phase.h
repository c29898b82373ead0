/* One step of a pair check: rounds that ask one question at one MTU, then retries, then the findings. */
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

struct phase_outcome {
	size_t blamed, unexplained;
	const struct pair_test *example;      /* of the unexplained; valid until the next round */
	const struct pair_test *with_no_rail; /* one of them, between nodes that have passed a link test before */
	int good_bytes;			      /* the largest message that all of those carried */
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

struct phase_outcome phase_sum_up(const struct phase *phase);

/* Ends the phase, and frees its blame. */
struct phase_outcome phase_conclude(struct phase *phase);

/* For pairs that fail with nobody to blame. */
struct node_finding *phase_report_pairs(const struct phase *phase, const struct pair_test *example,
					size_t pair_count);
