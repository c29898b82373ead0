#include "policy/pairs/pair_test.h"

#include <string.h>
#include <sys/param.h>

#include "policy/adapter.h"
#include "util/hash.h"

static uint64_t fabric_of(const struct port_rule *rule, const struct port_facts *port)
{
	char name[128];

	TEXT_COPY(name, rule->fabric ? rule->fabric : link_layer_name(port->link_layer));
	return hash_add(HASH_START, text_lower(name), strlen(name));
}

static int32_t position_of(const struct export_inputs *inputs, size_t index)
{
	const struct port_facts *ports = inputs->facts->ports;
	uint64_t fabric = fabric_of(inputs->judgement->ports[index].rule, &ports[index]);
	const struct findings *findings = &inputs->judgement->findings;
	int32_t position = 0;

	/* A card that is gone would shift the others, which would then meet the wrong rails and take the blame. */
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == CODE_PORT_MISSING)
			return NOT_KNOWN;
	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct port_rule *rule = inputs->judgement->ports[i].rule;
		int order = strcmp(ports[i].device.pci, ports[index].device.pci);

		position += rule && rule_serves_jobs(rule) && fabric_of(rule, &ports[i]) == fabric &&
			    (order < 0 || (order == 0 && i < index));
	}
	return position;
}

static uint64_t slot_of(const struct port_facts *port)
{
	const char *place = port->device.pci[0] ? port->device.pci : port->device.name;

	return hash_add(HASH_START, place, strlen(place)) + (uint64_t)port->number;
}

static int32_t flow_mbps(const struct port_facts *port)
{
	int mbps = port->link.flow_mbps > 0 ? port->link.flow_mbps : port->link.rate_mbps;

	return mbps > 0 ? mbps : NOT_KNOWN;
}

static int32_t least_kbps(const struct port_rule *rule, const struct port_facts *port)
{
	const struct portion *wanted = &rule->bandwidth;
	double kbps =
		wanted->percent >= 0 ? flow_mbps(port) * 1000.0 * wanted->percent / 100 : wanted->amount * 1000.0;

	return kbps <= 0 ? NOT_KNOWN : (int32_t)MIN(kbps, INT32_MAX);
}

/* As UCX up to 1.9 chooses it: by itself, with no word to the other end. */
static int32_t middleware_mtu_bytes(const struct port_facts *port, const struct variables *variables)
{
	int forced = export_forced_mtu(variables);

	return MIN(port_mtu_bytes(port), forced == NOT_KNOWN ? device_middleware_mtu_bytes(&port->device) : forced);
}

size_t rails_of_node(const struct export_inputs *inputs, const struct variables *variables, struct rail *rails)
{
	size_t count = 0;

	for (size_t i = 0; i < inputs->facts->port_count && count < MOST_RAILS; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];
		const struct port_rule *rule = inputs->judgement->ports[i].rule;
		bool can_connect =
			(port->loopback.outcome == PROBE_PASSED && !adapter_of(&port->device)->has_srd) ||
			(port->loopback.outcome == PROBE_UNSUPPORTED &&
			 (port->device.is_iwarp || port->link.is_in_vrf));

		if (!export_has_port(inputs, i) || !can_connect)
			continue;
		rails[count] = (struct rail){
			.fabric = fabric_of(rule, port),
			.position = position_of(inputs, i),
			/* iWARP runs over TCP, which finds its own segment size. */
			.mtu_bytes = port->device.is_iwarp ? NOT_KNOWN : middleware_mtu_bytes(port, variables),
			.least_kbps = least_kbps(rule, port),
			.most_latency_ns = rule->latency_ns,
			.port_index = (int32_t)i,
			.slot = slot_of(port),
			.flow_mbps = flow_mbps(port),
			.is_roce = port->link_layer == LINK_LAYER_ETHERNET && !port->device.is_iwarp,
			.has_failed_across = port->roce.reach.has_failed_across,
			.subnet = port->roce.reach.subnet,
		};
		TEXT_COPY(rails[count].label, port->label);
		if (port->is_switch_current) {
			TEXT_COPY(rails[count].switch_name, port->cable.switch_name);
			TEXT_COPY(rails[count].switch_id, port->cable.switch_id);
		}
		count++;
	}
	return count;
}

bool rail_offers(const struct rail *rail, unsigned kind)
{
	return kind == PAIR_TEST_VERBS || (rail->kinds & BIT(kind));
}

static bool has_rail_test_on(const struct member *a, const struct rail_test *rail_tests, size_t count,
			     uint64_t fabric)
{
	for (size_t i = 0; i < count; i++)
		if (a->rails[rail_tests[i].rail[0]].fabric == fabric)
			return true;
	return false;
}

/* The one rail of the node in that subnet, or NULL. */
static const struct rail *only_rail_in(const struct member *member, uint64_t subnet)
{
	const struct rail *found = NULL;

	for (const struct rail *at = member->rails; subnet && at < member->rails + member->rail_count; at++) {
		if (at->subnet == subnet && found)
			return NULL;
		found = at->subnet == subnet ? at : found;
	}
	return found;
}

/* A subnet for each rail says more than the PCI order, which another riser can change. */
static const struct rail *twin_by_subnet(const struct member *own, const struct rail *rail,
					 const struct member *other)
{
	return only_rail_in(own, rail->subnet) ? only_rail_in(other, rail->subnet) : NULL;
}

static bool are_alike(const struct member *a, const struct rail *x, const struct member *b, const struct rail *y)
{
	const struct rail *twin = twin_by_subnet(a, x, b);

	if (twin || twin_by_subnet(b, y, a))
		return twin == y;
	return x->position != NOT_KNOWN && y->position != NOT_KNOWN ? x->position == y->position
								    : x->slot == y->slot;
}

/* Rails need not reach each other, so like meets like. Where a fabric has no like ports, any two do. */
size_t rail_tests_between(const struct member *a, const struct member *b, unsigned kind,
			  struct rail_test *rail_tests)
{
	size_t count = 0;

	for (int is_last_resort = 0; is_last_resort <= 1; is_last_resort++) {
		for (size_t i = 0; i < a->rail_count; i++) {
			for (size_t j = 0; j < b->rail_count && count < MOST_RAILS; j++) {
				const struct rail *x = &a->rails[i], *y = &b->rails[j];
				bool has_positions = x->position != NOT_KNOWN && y->position != NOT_KNOWN;

				if (x->fabric == y->fabric && rail_offers(x, kind) && rail_offers(y, kind) &&
				    (is_last_resort
					     ? has_positions && !has_rail_test_on(a, rail_tests, count, x->fabric)
					     : are_alike(a, x, b, y)))
					rail_tests[count++] = (struct rail_test){.rail = {(uint8_t)i, (uint8_t)j}};
			}
		}
	}
	return count;
}

struct transfer transfer_at(const struct member *members, const struct pair_test *pair_test, size_t index)
{
	const struct rail_test *test = &pair_test->rail_tests[index / 2];
	int end = (int)(index % 2);
	const struct member *from = &members[pairing_end(pair_test->pair, end)];
	const struct member *to = &members[pairing_end(pair_test->pair, !end)];

	return (struct transfer){from, to, &from->rails[test->rail[end]], &to->rails[test->rail[!end]],
				 &test->from[end]};
}

const char *direction_outcome_name(unsigned outcome)
{
	return outcome == PROBE_PASSED	  ? "pass"
	       : outcome == PROBE_FAILED  ? "fail"
	       : outcome == PROBE_NOT_RUN ? "unknown"
					  : NULL;
}
