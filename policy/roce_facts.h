/* The host's settings for a RoCE port's interface. A number that could not be read is NOT_KNOWN. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Only for a job on several nodes, where this one has several RoCE rails. */
struct reach_facts {
	uint64_t subnet;	/* its IPv4 address, and then a byte for the prefix's length; 0 if not known */
	bool is_unrouted;	/* no route through the port's interface leads out of it */
	bool has_failed_across; /* the node's last test from one rail to another did, within a day */
};

struct roce_facts {
	bool was_asked; /* the numbers hold only then */

	/* Indexes of interfaces. */
	int index;
	int segment;   /* the first in the same IPv4 subnet and VRF, if there are several */
	int leaves_by; /* the route from its own address to a neighbour in that subnet */

	/* As they take effect, with those of `all`. */
	int arp_ignore, arp_announce, arp_filter, rp_filter;

	/* Of the cards under it: what holds for all of them. */
	int pfc_priorities; /* a bit for each */
	int maps_dscp;

	struct reach_facts reach;
};
