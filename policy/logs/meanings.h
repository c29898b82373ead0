/* How much each meaning of a message weighs, and what it says. */
#pragma once

#include "policy/logs/verdict.h"

/* From the strongest down. Messages of one weight decide together. */
enum weight {
	WEIGHT_LINK,
	WEIGHT_MEMORY,
	WEIGHT_DISAGREEMENT,
	WEIGHT_CRASH,
	WEIGHT_REGISTRATION,
	WEIGHT_SETUP,
	WEIGHT_REFUSAL,
	WEIGHT_EXCEPTION,
	WEIGHT_END,
	WEIGHT_EXIT,
	WEIGHT_TIMEOUT,
	WEIGHT_SETUP_ECHO,
	WEIGHT_LOW_LIMIT,
	WEIGHT_NODE_LOST,
	WEIGHT_SYMPTOM,
	WEIGHT_HARMLESS, /* jobs that complete print these too */
	WEIGHT_CANCELLATION,
	WEIGHT_NONE,
};

enum confirmation { CONFIRMED_NEVER, CONFIRMED_BY_FAILURE, CONFIRMED_ALONE };

struct meaning {
	const char *name;
	enum job_cause cause;
	enum weight weight;
	enum confirmation confirmation;
	bool is_failed_transfer;
	const char *words;
	const char *advice;
};

extern const struct meaning meanings[LOG_MEANINGS];
