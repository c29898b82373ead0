/* A node's side of one meeting: a child for each rail, whose words to its partner pass through here. */
#pragma once

#include <poll.h>

#include "prolog/peer/channel.h"
#include "prolog/quick.h"
#include "util/child.h"

enum { LANE_DESCRIPTORS = 2 * MOST_RAILS };

struct lanes {
	const struct quick_check *check;
	const struct rail *rails;
	bool is_for_user;

	bool is_running;
	uint32_t round;
	struct start start;
	struct child children[MOST_RAILS];
	int lines[MOST_RAILS];
	bool wants_quiet[MOST_RAILS], has_quiet[MOST_RAILS];
};

void lanes_start(struct lanes *lanes, uint32_t round, const struct start *start);

/* Fills LANE_DESCRIPTORS entries for poll, and then handles what it found. */
void lanes_watch(const struct lanes *lanes, struct pollfd *watched);
void lanes_serve(struct lanes *lanes, const struct pollfd *watched, struct channel *coordinator);

/* A RELAY from the partner. */
void lanes_deliver(struct lanes *lanes, const struct header *header, const void *payload);

bool lanes_have_ended(const struct lanes *lanes);

/* Abandons those that still run. */
void lanes_finish(struct lanes *lanes, struct report *report);
