#include "policy/seen_ports.h"

#include <stdlib.h>

#include "policy/match.h"

/* From the surest sign that two devices are one to the weakest. A name may pass to another card. */
enum likeness { BY_ADDRESS, BY_GUID, BY_INCARNATION, BY_NAME, LIKENESS_COUNT };

static bool are_alike(const struct device_facts *a, const struct device_facts *b, enum likeness likeness)
{
	switch (likeness) {
	case BY_ADDRESS:
		return a->pci[0] && text_equal(a->pci, b->pci);
	case BY_GUID:
		return a->guid[0] && text_equal(a->guid, b->guid);
	case BY_INCARNATION:
		return a->incarnation && a->incarnation == b->incarnation;
	default:
		return text_equal(a->name, b->name);
	}
}

/* When a card's ports are bonded, one device takes the place of them all. */
static bool has_joined_a_bond(const struct seen_port *seen, const struct node_facts *facts)
{
	for (size_t i = 0; i < facts->port_count; i++)
		if (glob_matches("*bond*", facts->ports[i].device.name) &&
		    devices_share_a_slot(&seen->device, &facts->ports[i].device))
			return true;
	return false;
}

void seen_ports_find(struct node_facts *facts)
{
	bool *is_taken = memory_new(facts->port_count, sizeof(*is_taken));

	for (size_t i = 0; i < facts->seen_count; i++)
		facts->seen_ports[i].index = NOT_KNOWN;
	for (enum likeness likeness = BY_ADDRESS; likeness < LIKENESS_COUNT; likeness++) {
		for (size_t i = 0; i < facts->seen_count; i++) {
			struct seen_port *seen = &facts->seen_ports[i];

			for (size_t j = 0; j < facts->port_count && seen->index == NOT_KNOWN; j++) {
				struct port_facts *port = &facts->ports[j];

				if (is_taken[j] || port->number != seen->number ||
				    !are_alike(&seen->device, &port->device, likeness))
					continue;
				is_taken[j] = true;
				seen->index = (int)j;
				port->has_worked = seen->has_worked;
			}
			seen->is_gone = seen->index == NOT_KNOWN && !has_joined_a_bond(seen, facts);
		}
	}
	free(is_taken);
}

static struct seen_port *entry_of(struct node_facts *facts, size_t index)
{
	for (size_t i = 0; i < facts->seen_count; i++)
		if (facts->seen_ports[i].index == (int)index)
			return &facts->seen_ports[i];
	facts->seen_ports = memory_grow(facts->seen_ports, facts->seen_count, sizeof(*facts->seen_ports));
	facts->seen_ports[facts->seen_count] = (struct seen_port){.index = (int)index};
	return &facts->seen_ports[facts->seen_count++];
}

static const struct port_rule *owner_of(const struct group *group, const struct seen_port *seen)
{
	return match_owner(group, &(struct port_facts){seen->device, seen->number, .link_layer = seen->link_layer});
}

/* A `count` that is met without it has let the port go, and a later policy must not miss it. */
static bool forget_spares(struct node_facts *facts, const struct group *group, const struct findings *findings)
{
	size_t kept = 0, before = facts->seen_count;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == CODE_PORT_MISSING)
			return false;
	for (size_t i = 0; i < before; i++) {
		const struct port_rule *rule =
			facts->seen_ports[i].is_gone ? owner_of(group, &facts->seen_ports[i]) : NULL;

		if (!rule || rule->count == NOT_KNOWN)
			facts->seen_ports[kept++] = facts->seen_ports[i];
	}
	facts->seen_count = kept;
	return kept < before;
}

bool seen_ports_update(struct node_facts *facts, const struct group *group, const struct judgement *judgement,
		       bool were_opened)
{
	bool is_news = facts->survey.outcome == PROBE_PASSED && forget_spares(facts, group, &judgement->findings);

	for (size_t i = 0; i < facts->port_count; i++) {
		const struct port_facts *port = &facts->ports[i];
		const struct device_facts *device = &port->device;

		/* Virtual functions come and go. */
		if (judgement->ports[i].status == PORT_UNJUDGED || device->is_kind_unknown ||
		    port->is_link_layer_unread || device->kind == DEVICE_VIRTUAL_FUNCTION ||
		    device->kind == DEVICE_MANAGEMENT)
			continue;

		struct seen_port *seen = entry_of(facts, i);
		bool has_worked = seen->has_worked || (were_opened && judgement->ports[i].status == PORT_WORKING);

		is_news |= has_worked != seen->has_worked || !text_equal(seen->device.name, device->name) ||
			   seen->device.incarnation != device->incarnation || seen->link_layer != port->link_layer;
		*seen = (struct seen_port){*device, port->number, port->link_layer, has_worked, .index = (int)i};
	}
	return is_news;
}

size_t seen_ports_gone(const struct node_facts *facts, const struct group *group, const struct port_rule *rule,
		       char *first, size_t size)
{
	size_t count = 0;

	for (size_t i = 0; i < facts->seen_count; i++) {
		const struct seen_port *seen = &facts->seen_ports[i];

		if (!seen->is_gone || (rule->is_implied && !seen->has_worked))
			continue;
		if (owner_of(group, seen) == rule && count++ == 0)
			text_format(first, size, "%s:%d", seen->device.name, seen->number);
	}
	return count;
}
