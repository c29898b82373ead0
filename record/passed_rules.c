#include "record/passed_rules.h"

#include "record/probe_cache.h"

enum { PASSED_RULES_FORMAT = 1 };

struct passed_rule {
	uint64_t slot;
	struct old_rule rule;
};

static const struct probe_cache cache = {"pairs", "rules", PASSED_RULES_FORMAT};

void passed_rules_store(const struct state *state, const struct rail *rails, size_t count)
{
	struct passed_rule passed[MOST_RAILS] = {{0}};

	for (size_t i = 0; i < count; i++)
		passed[i] =
			(struct passed_rule){rails[i].slot, {true, rails[i].least_kbps, rails[i].most_latency_ns}};
	probe_cache_store(state, &cache, passed, sizeof(passed));
}

void passed_rules_load(const struct state *state, struct rail *rails, size_t count)
{
	struct passed_rule passed[MOST_RAILS];
	int64_t stored_ms;

	if (!probe_cache_load(state, &cache, passed, sizeof(passed), &stored_ms))
		return;
	for (const struct passed_rule *at = passed; at < passed + MOST_RAILS && at->rule.is_known; at++)
		for (size_t i = 0; i < count; i++)
			if (rails[i].slot == at->slot)
				rails[i].old_rule = at->rule;
}
