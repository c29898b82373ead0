/*
 * Both ends of a port's cable: what a technician's ticket needs. Where the link is down, they are as last learnt
 * while it was up. A text that is not known is empty, and a number 0. All texts are printable ASCII.
 */
#pragma once

#include <stdint.h>

struct cable {
	char switch_name[80]; /* as the switch or the site's map gives it: printable, but not to be trusted */
	char switch_id[32];   /* its GUID or chassis id, which tells two switches of one name apart */
	char switch_port[40];
	char serial[20]; /* of the cable or its transceiver */
	int64_t learnt;	 /* when the switch was asked or the map was read, in seconds since the epoch */

	/* This end. */
	char interface[32];
	char slot[32]; /* the firmware's name for the card's slot; see device_facts for its PCI address */
	char hardware_address[20]; /* the port's GUID, as 0x0002c90300a1b2c3, or its MAC, as 0c:42:a1:00:00:01 */
	int lid;
	char gid[46], ip[46]; /* as inet_ntop writes them */
};
