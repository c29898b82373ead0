/* The ports that a rule has owned since the boot: which are still there, under whatever name, and which are gone.
 */
#pragma once

#include "policy/judge.h"

/* Finds each of facts->seen_ports among facts->ports. */
void seen_ports_find(struct node_facts *facts);

/* Adds what this check saw, and returns whether any of it is new. Only an open device shows that a port works. */
bool seen_ports_update(struct node_facts *facts, const struct group *group, const struct judgement *judgement,
		       bool were_opened);

/* How many that are gone the rule would own and need. Names the first. */
size_t seen_ports_gone(const struct node_facts *facts, const struct group *group, const struct port_rule *rule,
		       char *first, size_t size);
