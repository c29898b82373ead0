/* The messages that are recognised. probe/logs/shape.h explains the shapes. Every list ends with NULL. */
#pragma once

#include "policy/logs/evidence.h"

enum { SHORTEST_MARK = 12 };

struct wording {
	const char *shape;
	enum log_meaning meaning; /* unless a hole of the shape gives one */
};

struct log_family {
	const char *name;
	const char *library;

	/* Plain text that every such message holds. All that follows here is matched after it, except `lead`. */
	const char *mark;
	enum log_meaning meaning;	/* unless a wording is found; with MEANS_NOTHING, one must be */
	const struct wording *wordings; /* the first that is found counts; they are tried on sequels too */
	const char *const *details;	/* each may be absent */
	const char *lead;		/* a detail before the mark, beside the usual prefixes */

	/* Later lines from the same process, each at most once. The last of them ends the message. */
	const char *const *sequels;
	bool is_told_last; /* the last sequel is the excerpt, and without it there is no message */

	bool ignores_numbers; /* no wording depends on a digit; saying so makes a flood faster */
};

extern const struct log_family log_families[];
extern const size_t log_family_count;
