/* Which checks may stand for those of the next jobs, and for how long. See util/shortcut/file.h. */
#pragma once

#include "policy/job.h"

/* It bounds what the plugin can't compare: netlink's answers, the libraries' files, the date, the cables' ends. */
enum { SHORTCUT_MOST_MS = 60 * 1000 };

bool shortcut_suits_job(const struct job *job);

struct shortcut_case {
	const struct job *job;
	enum hook hook;
	const struct group *group;	 /* may be NULL */
	const struct settings *settings; /* in force, so under the off switch not the group's */
	const struct node_facts *facts;
	size_t finding_count; /* of any severity */
	bool has_known_fault;
	int64_t began_ms;
	int64_t loopback_ms; /* when the oldest that the check reused has passed; otherwise began_ms */
};

/* 0 where the program must run for each job. */
int64_t shortcut_until_ms(const struct shortcut_case *seen);
