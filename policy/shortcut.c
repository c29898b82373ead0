#include "policy/shortcut.h"

#include <sys/param.h>

bool shortcut_suits_job(const struct job *job)
{
	return job_is_on_one_node(job) && !job->list_is_partial && job->restarts <= 0 &&
	       job->asked_level == LEVEL_QUICK && job->wants_settings;
}

static bool runs_site_check(const struct site_checks *checks, enum hook hook)
{
	for (size_t i = 0; i < checks->count; i++)
		if (checks->items[i].hooks & BIT(hook))
			return true;
	return false;
}

/* A read that never returned is not among those that a shortcut rests on. */
static bool all_answered(const struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (facts->ports[i].attempt.outcome > PROBE_PASSED)
			return false;
	return facts->survey.outcome == PROBE_PASSED;
}

int64_t shortcut_until_ms(const struct shortcut_case *seen)
{
	const struct settings *settings = seen->settings;
	const char *remark;

	if (!seen->group || !shortcut_suits_job(seen->job) ||
	    level_choose(seen->job, settings, &remark) != LEVEL_QUICK || seen->finding_count ||
	    seen->has_known_fault || !all_answered(seen->facts) ||
	    runs_site_check(&seen->group->site_checks, seen->hook))
		return 0;

	int64_t until_ms = MIN(seen->began_ms + SHORTCUT_MOST_MS, seen->loopback_ms + settings->checks.reuse_ms);

	/* Only the program samples a counter, and growth since an old sample gets a larger allowance. */
	for (size_t i = 0; i < settings->counters.count; i++)
		until_ms = MIN(until_ms, seen->began_ms + settings->counters.items[i].period_ms / 2);
	return until_ms > seen->began_ms ? until_ms : 0;
}
