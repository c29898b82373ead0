#include "policy/known_cables.h"

#include <stdlib.h>
#include <string.h>

#include "util/array.h"
#include "util/hash.h"

const char *const cable_source_names[] = {"", "mad", "lldp", "map", NULL};

uint64_t link_period(const struct port_facts *port)
{
	const struct counter_reading *drops = &port->counters[FLAP_INDEX].reading;
	uint64_t hash = hash_add(HASH_START, port->link.gid.address, sizeof(port->link.gid.address));

	hash = hash_add(hash, port->label, strlen(port->label));
	hash = hash_term(hash_term(hash, port->device.incarnation), port_is_active(port));
	return hash_term(hash_term(hash, drops->source), (uint64_t)drops->value) | 1;
}

bool port_has_answered(const struct port_facts *port)
{
	return port->link_known && port->attempt.outcome == PROBE_PASSED;
}

static int number_of(const struct known_cable *known)
{
	const char *colon = strrchr(known->port, ':');

	return colon ? (int)strtol(colon + 1, NULL, 10) : NOT_KNOWN;
}

static bool is_exactly(const struct known_cable *known, const struct port_facts *port)
{
	return port && text_equal(known->port, port->label) && text_equal(known->cable.pci, port->device.pci);
}

/* A software device shares its address with the card below it, so an exact match comes first. */
static bool was_renamed(const struct known_cable *known, const struct node_facts *facts,
			const struct port_facts *port)
{
	return port->device.pci[0] && text_equal(known->cable.pci, port->device.pci) &&
	       number_of(known) == port->number && !is_exactly(known, facts_port(facts, known->port));
}

static int index_of(const struct known_cables *known, const struct node_facts *facts, const struct port_facts *port)
{
	int found = NOT_KNOWN;

	for (size_t i = 0; i < known->count; i++) {
		if (is_exactly(&known->items[i], port))
			return (int)i;
		if (found == NOT_KNOWN && was_renamed(&known->items[i], facts, port))
			found = (int)i;
	}
	return found;
}

struct known_cable *known_cables_find(struct known_cables *known, const struct node_facts *facts,
				      const struct port_facts *port)
{
	int index = index_of(known, facts, port);

	return index == NOT_KNOWN ? NULL : &known->items[index];
}

struct known_cable *known_cables_claim(struct known_cables *known, const struct node_facts *facts,
				       const struct port_facts *port)
{
	int index = index_of(known, facts, port);

	if (index == NOT_KNOWN && known->count == MOST_CABLES)
		return NULL;

	struct known_cable *entry = &known->items[index == NOT_KNOWN ? known->count++ : (size_t)index];

	if (index == NOT_KNOWN)
		*entry = (struct known_cable){0};
	TEXT_COPY(entry->port, port->label);
	TEXT_COPY(entry->cable.pci, port->device.pci);
	return entry;
}

#define FILL(to, from, member) ((void)((to)->member[0] || TEXT_COPY((to)->member, (from)->member)))

static void fill_this_end(struct cable *cable, const struct cable *from)
{
	FILL(cable, from, interface);
	FILL(cable, from, slot);
	FILL(cable, from, hardware_address);
	FILL(cable, from, gid);
	FILL(cable, from, ip);
	if (!cable->lid)
		cable->lid = from->lid;
}

static void copy_switch(struct cable *cable, const struct cable *from)
{
	TEXT_COPY(cable->switch_name, from->switch_name);
	TEXT_COPY(cable->switch_id, from->switch_id);
	TEXT_COPY(cable->switch_port, from->switch_port);
}

void known_cable_take_this_end(struct known_cable *known, const struct port_facts *port, const struct cable *read)
{
	struct cable *cable = &known->cable;

	known->read_in = link_period(port);
	known->is_up = port_is_active(port);
	if (known->is_up) {
		cable->interface[0] = cable->slot[0] = cable->hardware_address[0] = '\0';
		cable->gid[0] = cable->ip[0] = '\0';
		cable->lid = 0;
	} else {
		/* Not every port counts its drops. */
		known->asked_in = known->serial_read_in = 0;
	}
	fill_this_end(cable, read);
}

void known_cable_take_switch(struct known_cable *known, enum cable_source source, const struct cable *told,
			     int64_t now)
{
	struct cable *cable = &known->cable;
	bool is_same = known->source == source && text_equal(cable->switch_name, told->switch_name) &&
		       text_equal(cable->switch_id, told->switch_id) &&
		       text_equal(cable->switch_port, told->switch_port);

	/* The map is read at every health check, which must not cost a write each. */
	if (is_same && source == CABLE_BY_MAP)
		return;
	copy_switch(cable, told);
	cable->learnt = source == CABLE_UNLEARNT ? 0 : now;
	known->source = source;
	known->asked_in = source == CABLE_BY_MAD || source == CABLE_BY_LLDP ? known->read_in : 0;
}

static void inherit(struct known_cable *known, const struct known_cable *earlier)
{
	if (!known->is_up) {
		struct cable now = known->cable;

		/* A port that is down shows less than it did, and a GID without its subnet's prefix. */
		known->cable.gid[0] = '\0';
		fill_this_end(&known->cable, &earlier->cable);
		fill_this_end(&known->cable, &now);
	}
	if (!known->serial_read_in)
		FILL(&known->cable, &earlier->cable, serial);
	if (known->source != CABLE_UNLEARNT)
		return;
	copy_switch(&known->cable, &earlier->cable);
	known->cable.learnt = earlier->cable.learnt;
	known->source = earlier->source;
}

static bool holds(const struct known_cables *known, const struct known_cable *wanted)
{
	for (size_t i = 0; i < known->count; i++)
		if (text_equal(known->items[i].port, wanted->port) &&
		    text_equal(known->items[i].cable.pci, wanted->cable.pci))
			return true;
	return false;
}

static void mark_present(const struct known_cables *known, const struct node_facts *facts,
			 bool is_present[MOST_CABLES])
{
	for (size_t i = 0; i < facts->port_count; i++) {
		int index = index_of(known, facts, &facts->ports[i]);

		if (index != NOT_KNOWN)
			is_present[index] = true;
	}
}

void known_cables_inherit(struct known_cables *known, const struct node_facts *facts,
			  const struct known_cables *earlier)
{
	bool is_present[MOST_CABLES] = {false};

	mark_present(earlier, facts, is_present);
	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		int index = index_of(earlier, facts, port);
		struct known_cable *entry = index == NOT_KNOWN ? NULL : known_cables_claim(known, facts, port);

		if (entry)
			inherit(entry, &earlier->items[index]);
	}
	for (size_t i = 0; i < earlier->count && known->count < MOST_CABLES; i++)
		if (!is_present[i] && !holds(known, &earlier->items[i]))
			known->items[known->count++] = earlier->items[i];
}

bool findings_miss_a_port(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == CODE_PORT_MISSING)
			return true;
	return false;
}

void known_cables_drop_absent(struct known_cables *known, const struct node_facts *facts,
			      const struct findings *findings)
{
	bool is_present[MOST_CABLES] = {false};
	size_t kept = 0;

	if (facts->survey.outcome != PROBE_PASSED || findings_miss_a_port(findings))
		return;
	mark_present(known, facts, is_present);
	for (size_t i = 0; i < known->count; i++)
		if (is_present[i])
			known->items[kept++] = known->items[i];
	known->count = kept;
}

/* Without a count of drops that still moves, a cable may have been plugged elsewhere unseen. */
static bool is_current(const struct known_cable *known, const struct port_facts *port)
{
	return known->source == CABLE_BY_MAP ||
	       (known->asked_in == link_period(port) && port->counters[FLAP_INDEX].reading.state == READING_GOOD);
}

void known_cables_apply(struct known_cables *known, struct node_facts *facts)
{
	bool is_present[MOST_CABLES] = {false};

	for (struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		const struct known_cable *entry = known_cables_find(known, facts, port);

		port->cable = entry ? entry->cable : (struct cable){0};
		port->is_switch_current = entry && is_current(entry, port);
		TEXT_COPY(port->cable.pci, port->device.pci);
		text_clean(port->cable.pci);
	}
	mark_present(known, facts, is_present);
	facts->gone_count = 0;
	for (size_t i = 0; i < known->count && facts->survey.outcome == PROBE_PASSED; i++)
		if (!is_present[i] && facts->gone_count < COUNT_OF(facts->gone_ports))
			facts->gone_ports[facts->gone_count++] = known->items[i];
}

void findings_take_cables(struct findings *findings, const struct node_facts *facts)
{
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];
		const struct port_facts *port = facts_port(facts, finding->port);

		if (port)
			finding->cable = port->cable;
		else if (finding->code == CODE_PORT_MISSING && facts->gone_count)
			finding->cable = facts->gone_ports[0].cable;
	}
}
