/* The kinds of pair test. The first is plain verbs; each other one runs once all transfers through verbs pass. */
#pragma once

#include "check/quick.h"
#include "peer/messages.h"
#include "util/child.h"

/* One end of one rail test. Its line to the partner is CHILD_EXTRA_FD. */
struct rail_test_request {
	const struct quick_check *check;
	const struct start *start;
	const struct rail *rail;
	bool is_for_user;
};

struct kind {
	const char *name;				 /* in messages between nodes, and in JSON */
	const char *title;				 /* for people */
	int size_factor, timeout_factor;		 /* of checks.max_message, and of the usual timeout */
	bool (*works_on)(const struct port_facts *port); /* NULL: on every rail */
	child_work *run;				 /* its context is a rail_test_request */
	bool (*read)(const struct child *child, struct direction *direction); /* false if it gave no answer */
	/* May be NULL. In place of a new child for `run`, finds one that stands by. */
	bool (*hand_over)(const struct rail_test_request *request, struct child *child, int *line);
};

extern const struct kind kind_table[];

/* For struct standbys. */
void kind_serve_verbs(struct ibv_context *context, int out);

/* NULL past the last kind. */
const char *kind_name(unsigned kind);
const char *kind_title(unsigned kind);

/* A bit for each kind that works on it. */
unsigned kinds_of_port(const struct port_facts *port);
