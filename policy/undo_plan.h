/* Which of our drains `fabric-check undo` lifts. policy/job_release.h has its part for jobs. */
#pragma once

#include "policy/cluster_view.h"

enum undo_scope {
	UNDO_MENDED, /* leaves out nodes that still fail, or carry an admin's text */
	UNDO_ALL,    /* leaves out only the latter, and takes back all posts */
	UNDO_NAMED,
};

struct undo_plan {
	bool resumes, clears_post;
	const char *obstacle; /* why a drain of ours stays; or NULL */
};

struct undo_plan undo_plan(const struct view_node *node, enum undo_scope scope);
