/* What the records can't say of this node, as nothing is recorded while nothing is checked. */
#pragma once

#include "admin/cli/options.h"

struct node_now {
	char mode[16], policy[17]; /* empty where the policy can't be read */
	bool is_known;		   /* the rest: not with --records, which may be another machine's */
	bool has_off_switch, is_unchecked;
	int64_t health_time;
	size_t running_jobs;
};

struct node_now node_now_ask(const struct options *options, const char *node);
