/*
 * Where the ports' cables end. Every check recalls what is known, for the price of two small files. Only the health
 * check learns, so no job waits for a switch, lldpd or the site's map. Nothing here makes a finding.
 */
#pragma once

#include "check/quick.h"
#include "policy/known_cables.h"

/* Fills the cables of the ports and the findings. A hook reads the node's own end once each time a link comes up.
 */
void cables_recall(struct quick_check *check, const struct quick_request *request);

/*
 * After a look: reads the node's own ends and the map, and asks for each link that has come up since it last did.
 * Without write access to the state it sends no MAD and keeps nothing. Returns what went wrong, or an empty text.
 */
struct error cables_learn(struct quick_check *check, const struct quick_request *request);

/* For a prepared check on a node that runs a job: a look and cables_learn, once an hour at most. */
void cables_learn_while_busy(struct quick_check *check, const struct quick_request *request);

/* Whether a switch has left a MAD unanswered since the boot, after which the node sends no more. */
bool cables_met_silence(const struct state *state);

/* For cables_learn: the ends that are kept, with this node's own read anew. */
void cables_refresh(const struct quick_check *check, const struct quick_request *request, int64_t allowed_ms,
		    struct known_cables *known);

/* Whether the copy among the state holds all that earlier boots knew, and so may replace their file. */
bool cables_are_inherited(const struct state *state);

void cables_show(struct quick_check *check, struct known_cables *known);
