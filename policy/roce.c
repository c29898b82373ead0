#include "policy/roce.h"

#include "policy/adapter.h"

enum { PRIORITIES = 8, RP_FILTER_STRICT = 1, ANNOUNCE_OWN_ADDRESS = 2 };

bool port_is_roce_rail(const struct port_facts *port)
{
	return port->link_layer == LINK_LAYER_ETHERNET && port_is_active(port) && port->link.netdev[0] &&
	       !port->device.is_iwarp;
}

bool rule_asks_for_qos(const struct port_rule *rule)
{
	return rule->pfc_priorities || rule->trust != TRUST_ANY;
}

static void name_priorities(unsigned bits, char *text, size_t size)
{
	text_copy(text, size, bits ? "" : "none");
	for (unsigned priority = 0; priority < PRIORITIES; priority++)
		if (bits & BIT(priority))
			text_append(text, size, "%s%u", text[0] ? "," : "", priority);
}

static void check_pfc(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	unsigned enabled = (unsigned)port->roce.pfc_priorities;
	char observed[32], expected[32];

	name_priorities(enabled, observed, sizeof(observed));
	name_priorities(rule->pfc_priorities, expected, sizeof(expected));
	if (port->roce.pfc_priorities == NOT_KNOWN)
		findings_add_unknown(findings, CODE_ROCE_QOS, port->label, "PFC priorities", expected);
	else if (rule->pfc_priorities & ~enabled)
		findings_add(findings, CODE_ROCE_QOS, port->label, observed, expected,
			     "%s has PFC priorities %s on %s, want %s", port->label, observed, port->link.netdev,
			     expected);
}

static void check_trust(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	enum trust_mode mode = port->roce.maps_dscp ? TRUST_DSCP : TRUST_PCP;
	const char *expected = trust_mode_names[rule->trust];

	if (port->roce.maps_dscp == NOT_KNOWN ||
	    (mode == TRUST_PCP && !adapter_of(&port->device)->shows_trust_mode))
		findings_add_unknown(findings, CODE_ROCE_QOS, port->label, "trust mode", expected);
	else if (mode != rule->trust)
		findings_add(findings, CODE_ROCE_QOS, port->label, trust_mode_names[mode], expected,
			     "%s trusts %s on %s, want %s", port->label, trust_mode_names[mode], port->link.netdev,
			     expected);
}

void roce_qos_check(const struct port_rule *rule, const struct port_facts *port, struct findings *findings)
{
	if (!port->roce.was_asked || !port_is_roce_rail(port))
		return;
	if (rule->pfc_priorities)
		check_pfc(rule, port, findings);
	if (rule->trust != TRUST_ANY)
		check_trust(rule, port, findings);
}

static bool shares_a_segment(const struct port_facts *port, const struct port_judgement *judged)
{
	const struct roce_facts *roce = &port->roce;

	return judged->status > PORT_SPARE && port->link.ipv4_known && roce->was_asked &&
	       roce->segment != NOT_KNOWN && roce->arp_ignore != NOT_KNOWN && roce->arp_announce != NOT_KNOWN &&
	       roce->arp_filter != NOT_KNOWN && roce->rp_filter != NOT_KNOWN;
}

/* With either setting, an interface answers only if the route back from the address asked for leaves by it. */
static bool answers_by_route(const struct roce_facts *roce)
{
	return roce->arp_filter || roce->rp_filter == RP_FILTER_STRICT;
}

/* The values of arp_ignore that look at the interface's own addresses, or that silence it. */
static bool ignores_others(const struct roce_facts *roce)
{
	return roce->arp_ignore == 1 || roce->arp_ignore == 2 || roce->arp_ignore == 8;
}

/* Follows arp_process and arp_solicit in the kernel's net/ipv4/arp.c, for a neighbour that wants to reach `port`.
 */
static bool check_pair(const struct port_facts *port, const struct port_facts *other, struct findings *findings)
{
	const struct roce_facts *own = &port->roce, *theirs = &other->roce;
	const char *name = port->link.netdev, *other_name = other->link.netdev;
	bool leaves_by_other = own->leaves_by == theirs->index;
	char observed[32];

	if (!ignores_others(theirs) && (!answers_by_route(theirs) || leaves_by_other)) {
		TEXT_FORMAT(observed, "arp_ignore=%d", theirs->arp_ignore);
		findings_add(findings, CODE_ROCE_ARP, port->label, observed, "arp_ignore=1",
			     "%s answers ARP for %s, which is in the same subnet, as it has %s", other_name, name,
			     observed);
	} else if (leaves_by_other && answers_by_route(own)) {
		TEXT_COPY(observed, own->arp_filter ? "arp_filter=1" : "rp_filter=1");
		findings_add(findings, CODE_ROCE_ARP, port->label, observed,
			     own->arp_filter ? "arp_filter=0" : "rp_filter=2",
			     "%s answers no ARP, as it has %s and its subnet is routed by %s", name, observed,
			     other_name);
	} else if (leaves_by_other && theirs->arp_announce < ANNOUNCE_OWN_ADDRESS) {
		TEXT_FORMAT(observed, "arp_announce=%d", theirs->arp_announce);
		findings_add(findings, CODE_ROCE_ARP, port->label, observed, "arp_announce=2",
			     "%s announces the address of %s as its own, as it has %s and routes their subnet",
			     other_name, name, observed);
	} else {
		return false;
	}
	return true;
}

void roce_arp_check(const struct node_facts *facts, const struct judgement *judgement, struct findings *findings)
{
	const struct port_facts *ports = facts->ports;

	for (size_t i = 0; i < facts->port_count; i++) {
		if (!shares_a_segment(&ports[i], &judgement->ports[i]))
			continue;
		for (size_t j = 0; j < facts->port_count; j++)
			if (shares_a_segment(&ports[j], &judgement->ports[j]) &&
			    ports[j].roce.segment == ports[i].roce.segment &&
			    ports[j].roce.index != ports[i].roce.index &&
			    check_pair(&ports[i], &ports[j], findings))
				return;
	}
}
