/*
 * Both ends of a port's cable: what a technician's ticket needs. Where the link is down, they are as last learnt
 * while it was up. A text that is not known is empty, and a number 0. All texts are printable ASCII.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cable {
	char switch_name[80]; /* as the switch or the site's map gives it: printable, but not to be trusted */
	char switch_id[32];   /* its GUID or chassis id, which tells two switches of one name apart */
	char switch_port[40];
	char serial[20]; /* of the cable or its transceiver */
	int64_t learnt;	 /* when the switch was asked or the map was read, in seconds since the epoch */

	/* This end. */
	char interface[32];
	char pci[32], slot[32];	   /* the card's address, and the firmware's name for its slot */
	char hardware_address[20]; /* the port's GUID, as 0x0002c90300a1b2c3, or its MAC, as 0c:42:a1:00:00:01 */
	int lid;
	char gid[46], ip[46]; /* as inet_ntop writes them */
};

enum cable_source { CABLE_UNLEARNT, CABLE_BY_MAD, CABLE_BY_LLDP, CABLE_BY_MAP };

/* What a node remembers of one port. */
struct known_cable {
	char port[80]; /* its label */
	struct cable cable;
	enum cable_source source; /* of the switch's end */

	/* Until the node reboots. Each is a value of link_period(), or 0. */
	uint64_t read_in;  /* this end was read */
	uint64_t asked_in; /* the switch answered */
	uint64_t serial_read_in;
	bool has_own_serial;	   /* from the module, and not from the map */
	bool is_up;		   /* as of read_in */
	char lower_interfaces[80]; /* the physical ones below a VLAN or a bond, or else its own; between commas */
};
