/*
 * The ports that have a node's posted fault, with both ends of their cables. Each is one word of the post:
 *
 *     port=mlx5_0:1,SINCE,SWITCH,SWITCH_ID,SWITCH_PORT,INTERFACE,PCI,SLOT,GUID_OR_MAC,LID,SERIAL
 *
 * A character that would end a value is written as %XX. Values that a later release appends are ignored.
 */
#pragma once

#include "policy/cable.h"
#include "policy/finding.h"

enum { POSTED_PORTS_BYTES = 640, MOST_POSTED_PORTS = 16 };

#define POSTED_PORT_KEY "port"

struct posted_port {
	char label[80];
	int64_t since;
	struct cable cable;
};

/* What a reason tells of its port. False if it is not ours, or about no port. */
bool posted_port_of_reason(const char *reason, int64_t since, struct posted_port *port);

/* Reads the word at `*words`, and moves past it. False at the end. */
bool posted_port_next(const char **words, struct posted_port *port);

/* False if the words do not name it. */
bool posted_port_find(const char *words, const char *label, struct posted_port *port);

/*
 * The words for the findings that name a port. A port that `old` names keeps its time, and the others get `since`.
 * Where room is short, the later ports tell only their switch, and the last are left out.
 */
void posted_ports_format(const struct finding *findings, size_t count, const char *old, int64_t since,
			 char words[POSTED_PORTS_BYTES]);

/* Whether they are the same ports, on the same cables. A LID may come and go with the link, and does not count. */
bool posted_ports_agree(const char *a, const char *b);
