/*
 * What a node remembers of its cables, and which port each belongs to. A port is known by its card's address and
 * its number, as a device's name may pass to another card. What was learnt stays until something newer is.
 */
#pragma once

#include "policy/facts.h"
#include "policy/finding.h"

enum { MOST_CABLES = 64 };

struct known_cables {
	size_t count;
	struct known_cable items[MOST_CABLES];
};

extern const char *const cable_source_names[]; /* ends with NULL */

/* Changes whenever the link goes down or comes up, or the port gets another address. Never 0. */
uint64_t link_period(const struct port_facts *port);

/* Whether this check has read the port's link to its end. */
bool port_has_answered(const struct port_facts *port);

/* NULL if there is none. */
struct known_cable *known_cables_find(struct known_cables *known, const struct node_facts *facts,
				      const struct port_facts *port);

/* Makes one if need be. NULL only if there is no room. */
struct known_cable *known_cables_claim(struct known_cables *known, const struct node_facts *facts,
				       const struct port_facts *port);

/* Takes this end as it was just read. Of a link that is not up, only what is still not known. */
void known_cable_take_this_end(struct known_cable *known, const struct port_facts *port, const struct cable *read);

/* Takes the switch's name, id and port, and with CABLE_UNLEARNT forgets them. */
void known_cable_take_switch(struct known_cable *known, enum cable_source source, const struct cable *told,
			     int64_t now);

/* Adds what an earlier boot knew, and this one does not. */
void known_cables_inherit(struct known_cables *known, const struct node_facts *facts,
			  const struct known_cables *earlier) __attribute__((nonnull));

/* Forgets the ports that the node no longer has, unless a rule misses one. */
void known_cables_drop_absent(struct known_cables *known, const struct node_facts *facts,
			      const struct findings *findings);

/* Fills each port's `cable`, and lists the ports that are gone. */
void known_cables_apply(struct known_cables *known, struct node_facts *facts);

/* Gives each finding about a port that port's cable, and one about a missing port that of the first that is gone.
 */
void findings_take_cables(struct findings *findings, const struct node_facts *facts);

bool findings_miss_a_port(const struct findings *findings);
