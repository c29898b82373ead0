/*
 * Asks the far end of an InfiniBand cable who it is: a directed-route Get of NodeInfo, then of NodeDescription,
 * over one hop. Never of PortInfo, which can hold the subnet's M_Key. Neither is sent twice, since a switch that an
 * M_Key protects reports each to the subnet manager.
 */
#pragma once

#include "policy/facts.h"

/* For both questions, and the library. */
enum { MAD_MOST_MS = 1500 };

struct mad_answer {
	enum {
		MAD_SILENCE,  /* something may have been sent, and nothing more should be */
		MAD_NOT_SENT, /* for want of the library, ib_umad or root's rights */
		MAD_ANSWERED,
	} outcome;
	struct cable told; /* with a silence, what came before it */
	char why_not[160];
};

/* Whether the port is up, and of a kind that can send one. */
bool mad_suits(const struct port_facts *port);

/* On the live node, in a child of its own. */
struct mad_answer mad_ask_neighbour(const struct port_facts *port);
