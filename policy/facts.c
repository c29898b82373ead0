#include "policy/facts.h"

#include "util/array.h"

const char *link_layer_name(enum link_layer link_layer)
{
	static const char *const names[] = {"unknown", "infiniband", "ethernet"};

	return names[link_layer];
}

const char *port_state_name(int state)
{
	static const char *const names[] = {"Nop", "Down", "Init", "Armed", "Active", "ActiveDefer"};

	return state >= 0 && (size_t)state < COUNT_OF(names) ? names[state] : "Unknown";
}

bool port_is_active(const struct port_facts *port)
{
	int state = port->link.state;

	/* iWARP says Init for a link that is up without an IPv4 address, as it is under a VLAN or with IPv6. */
	return port->link_known && (state == PORT_ACTIVE || state == PORT_ACTIVE_DEFER ||
				    (state == PORT_INIT && port->device.is_iwarp));
}

bool port_is_dead(const struct port_facts *port)
{
	return port->link_known && port->link.state != NOT_KNOWN && !port_is_active(port);
}

int port_mtu_bytes(const struct port_facts *port)
{
	bool verbs_answered = port->loopback.outcome != PROBE_NOT_RUN && port->loopback.active_mtu_bytes > 0;

	if (verbs_answered)
		return port->loopback.active_mtu_bytes;
	return port->link_known ? port->link.mtu_bytes : NOT_KNOWN;
}

int probe_outcome_weight(enum probe_outcome outcome)
{
	return outcome == PROBE_FAILED ? PROBE_STUCK + 1 : (int)outcome;
}
