/* The host's settings for a RoCE port's interface. A number that could not be read is NOT_KNOWN. */
#pragma once

#include <stdbool.h>

struct roce_facts {
	bool was_asked; /* the rest holds only then */

	/* Indexes of interfaces. */
	int index;
	int segment;   /* the first in the same IPv4 subnet and VRF, if there are several */
	int leaves_by; /* the route from its own address to a neighbour in that subnet */

	/* As they take effect, with those of `all`. */
	int arp_ignore, arp_announce, arp_filter, rp_filter;

	/* Of the cards under it: what holds for all of them. */
	int pfc_priorities; /* a bit for each */
	int maps_dscp;
};
