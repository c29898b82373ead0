/* A RoCE host's own settings: lossless priorities, and which rail answers ARP. */
#pragma once

#include "policy/judge.h"

/* An active Ethernet port whose interface is known. */
bool port_is_roce_rail(const struct port_facts *port);
bool rule_asks_for_qos(const struct port_rule *rule);

/* The rule's `pfc` and `trust`. */
void roce_qos_check(const struct port_rule *rule, const struct port_facts *port, struct findings *findings);

/* After the ports have been judged. At most one finding, as one setting causes it on all rails. */
void roce_arp_check(const struct node_facts *facts, const struct judgement *judgement, struct findings *findings);
