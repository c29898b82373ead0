/*
 * A site's own checks: programs with Nagios's statuses. A finding has the check's name in the place of a port's, so
 * that known faults, records and the comparison of policies tell two checks apart.
 */
#pragma once

#include "policy/finding.h"
#include "policy/time_limits.h"
#include "util/program.h"

enum { MOST_SITE_CHECKS = 32, LONGEST_SITE_CHECK_NAME = 31 };
enum { EVERY_HOOK = 1 << HOOK_PROLOG | 1 << HOOK_EPILOG | 1 << HOOK_HEALTH };

extern const char *const hook_names[]; /* ends with NULL */

struct site_check {
	const char *name;
	const char **words;
	enum severity severity; /* of the status 2 */
	unsigned hooks;		/* a bit for each */
	enum { CONCERNS_MULTI_NODE_JOBS, CONCERNS_ALL_JOBS } concerns;
};

struct site_checks {
	struct site_check *items;
	size_t count;
};

struct site_result {
	enum { SITE_NO_RESULT, SITE_EARLIER_RESULT, SITE_FRESH_RESULT } age;
	struct program_result program;
};

/* NULL if there is none. */
const struct site_check *site_check_named(const struct site_checks *checks, const char *name);

/* Of its name and its words. */
uint64_t site_check_hash(const struct site_check *check);

bool site_result_is_critical(const struct site_result *result);

/* `last` is its result from an earlier hook. A fault must not outlast its cause for want of a job. */
bool site_check_is_due(const struct site_check *check, unsigned hooks, const struct site_result *last);

/* `most` and `if_unknown` are the severities in force for the two codes. */
void site_checks_judge(const struct site_checks *checks, const struct site_result *results, enum severity most,
		       enum severity if_unknown, struct findings *findings);

/* Whether each has run at least once, without which a pass says nothing of the policy. `results` may be NULL. */
bool site_checks_have_run(const struct site_checks *checks, const struct site_result *results);
