/* What a finished pair check says of each node. That node gets it for its records. */
#pragma once

#include "policy/pairs/pair_check.h"

struct peer_result {
	bool is_blamed, was_drained;
	/* Nothing was wrong, and it passed with a partner on all its rails, at the policy's speed or
	 * without crawling. */
	bool is_proved;
	int32_t kbps[MOST_RAILS]; /* with its best partner, in the slower direction; may be NOT_KNOWN */
	struct finding finding;	  /* if it is blamed */
};

/* One for each member, for the caller to free. */
struct peer_result *peer_results_of(const struct pair_check *pair_check);
