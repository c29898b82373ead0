/* The stages of a quick check, which quick.c strings together. */
#pragma once

#include "check/collect.h"
#include "check/quick.h"

struct quick_run {
	struct quick_check *check;
	const struct quick_request *request;
	int64_t started_ms, end_ms;	   /* of all its probing */
	const struct quick_check *current; /* where `check` is under the last good policy; otherwise NULL */
	bool has_sought_last_good;
};

/* What both kinds of probing share. The deadline is cut to the run's end. */
struct collection run_collection(const struct quick_run *run, int64_t started_ms, int64_t allowed_ms);

/* Judges the facts as they now are. */
void run_judge(const struct quick_run *run);

/* Collects the facts, and judges them. */
void run_look(const struct quick_run *run);

/* After that: runs the site's checks that are due, if the group has any, and judges again. */
void run_site_checks(const struct quick_run *run);

/* For run_judge. `change` may be NULL. */
void site_findings_add(struct quick_check *check, const struct severities *severities,
		       const struct policy_change *change);

/* Plans the settings by check->agreement, tries the middleware with them, and plans what has passed. */
void run_middleware(struct quick_run *run);
bool middleware_failed(const struct node_facts *facts);

/* The trials alone, for check/ahead.h. Returns whether a job with check->agreement would now have none to run. */
bool run_middleware_ahead(const struct quick_run *run);

/* If a finding calls for it, checks the node under its last good policy too, and then judges again. */
void run_compare(struct quick_run *run);

/* For a check whose policy could not be loaded. */
void last_good_fall_back(struct quick_check *check, const char *policy_path, const char *node);
