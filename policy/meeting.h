/* How long a link test waits for peers. Nobody asked for it, so a node that has waited in vain learns not to. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a node remembers of its link tests. All zeros after a boot. */
struct meetings {
	int misses; /* in a row: it waited the whole time, and met nobody */
	int64_t missed_ms, met_ms;
	uint8_t passed_with[8192]; /* a Bloom filter of the nodes' names */
	char trouble[256];	   /* at the last miss */
};

/* Only these of a job's nodes ever coordinate, each if those before it do not. */
size_t meeting_candidate_count(size_t expected_nodes);

/* What a node that remembers still spends, so that it notices when peers can be reached again. */
int64_t meeting_glance_ms(int64_t meet_ms);

/* After several misses in a row, and for an hour. One may be only a peer that is late, or switched off. */
bool meetings_have_given_up(const struct meetings *meetings, int64_t now_ms);

/* `host_answers`: a call to a peer's port was just accepted or refused, so no firewall drops it. */
bool meeting_is_worth_waiting_for(const struct meetings *meetings, bool host_answers, int64_t now_ms);

/* Whether the node's next job on several nodes is likely to test its paths. */
bool meetings_are_working(const struct meetings *meetings);

void meetings_add_miss(struct meetings *meetings, const char *trouble, int64_t now_ms);
void meetings_add_meeting(struct meetings *meetings, int64_t now_ms);

/* One group may span fabrics that were never joined, so a pass counts only for the nodes that were in it. */
void meetings_add_pass(struct meetings *meetings, const char *node);
bool meetings_have_passed_with(const struct meetings *meetings, const char *node);
void meetings_forget_passes(struct meetings *meetings);
