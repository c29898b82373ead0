#include "policy/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "policy/address.h"
#include "util/array.h"

#define KIND_ROW(kind, name, ...) {#name, __VA_ARGS__},
const struct probe_kind probe_kinds[KIND_COUNT] = {PROBE_KINDS(KIND_ROW)};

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

const char *port_why_not_to_itself(const struct port_facts *port)
{
	const struct link_facts *link = &port->link;

	if (link->pkey.index != NOT_KNOWN && !(link->pkey.value & PKEY_FULL_MEMBER))
		return "a limited member of a partition can't reach itself";
	/* Before Linux 6.18 the RDMA core does not see that a VRF's own address is local. */
	return link->is_in_vrf ? "an interface in a VRF may not reach itself" : NULL;
}

const struct port_facts *facts_port(const struct node_facts *facts, const char *label)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (text_equal(facts->ports[i].label, label))
			return &facts->ports[i];
	return NULL;
}

bool facts_link_dropped_since(const struct node_facts *facts, int64_t monotonic_ms)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (facts->ports[i].counters[FLAP_INDEX].grew_ms > monotonic_ms)
			return true;
	return false;
}

bool devices_share_a_slot(const struct device_facts *a, const struct device_facts *b)
{
	return a->pci[0] && strncmp(a->pci, b->pci, strlen(a->pci) - 1) == 0;
}

int port_mtu_bytes(const struct port_facts *port)
{
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (port->probes[kind].outcome != PROBE_NOT_RUN && port->probes[kind].active_mtu_bytes > 0)
			return port->probes[kind].active_mtu_bytes;
	return port->link_known ? port->link.mtu_bytes : NOT_KNOWN;
}

struct probe_result probe_result_of(enum probe_outcome outcome, const char *format, ...)
{
	struct probe_result result = {.outcome = outcome};
	va_list values;

	va_start(values, format);
	vsnprintf(result.detail, sizeof(result.detail), format, values);
	va_end(values);
	return result;
}

bool probe_failed_to_open(const struct probe_result *result)
{
	return result->outcome == PROBE_FAILED && result->step == LOOPBACK_OPEN;
}
