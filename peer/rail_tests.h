/* A node's side of one pair test: a child for each rail, whose messages to its partner pass through here. */
#pragma once

#include <poll.h>

#include "peer/kinds.h"

enum { RAIL_TEST_DESCRIPTORS = 2 * MOST_RAILS };

struct rail_tests {
	const struct quick_check *check;
	const struct rail *rails;
	size_t rail_count;
	bool is_for_user;

	bool is_running;
	uint32_t round;
	struct start start;
	struct child children[MOST_RAILS];
	int lines[MOST_RAILS];
	bool wants_quiet[MOST_RAILS], has_quiet[MOST_RAILS];
	bool is_held[MOST_RAILS]; /* its next message waits for those of the other rails */
};

/* False if a round is running, or `start` names a rail that this node lacks. */
bool rail_tests_start(struct rail_tests *rail_tests, uint32_t round, const struct start *start);

/* Fills RAIL_TEST_DESCRIPTORS entries for poll, and then handles what it found. */
void rail_tests_watch(const struct rail_tests *rail_tests, struct pollfd *watched);
void rail_tests_serve(struct rail_tests *rail_tests, const struct pollfd *watched, struct channel *coordinator);

/* A RELAY from the partner. */
void rail_tests_deliver(struct rail_tests *rail_tests, const struct header *header, const void *payload);

bool rail_tests_have_ended(const struct rail_tests *rail_tests);

/* Abandons those that still run. */
void rail_tests_finish(struct rail_tests *rail_tests, struct report *report);
