/*
 * A node that shows no mount has no say, as it may mount on demand. A fault on a port without storage must not stop
 * jobs on one node, so ports with storage get rules of their own unless that is all of them.
 */
#include "admin/policy/storage.h"

#include <stdlib.h>

static bool is_sound(const struct fleet *fleet, size_t kind, const struct member *member)
{
	return member->kind == kind && profile_equal(&member->profile, &fleet->kinds[kind].profile);
}

/* TCP over a side Ethernet card needs nothing of what we probe, and its RDMA half may never have been set up. */
static struct mounted mounted_over(const struct member *member, const struct port_facts *port)
{
	struct mounted mounted = mounts_over(member->mounts, port->label);
	bool matters = mounted.uses_rdma || port->link_layer != LINK_LAYER_ETHERNET ||
		       profile_takes(&member->profile, port);

	return matters && port_is_active(port) ? mounted : (struct mounted){0};
}

static int count_shared(const struct member *member, struct mounted *last)
{
	int count = 0;

	for (const struct port_facts *port = member->facts.ports;
	     port < member->facts.ports + member->facts.port_count; port++) {
		if (profile_takes(&member->profile, port) && mounted_over(member, port).names[0]) {
			*last = mounted_over(member, port);
			count++;
		}
	}
	return count;
}

static struct mounted mounted_over_all(const struct fleet *fleet, size_t kind)
{
	struct mounted mounted = {0};

	for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++) {
		int count = is_sound(fleet, kind, member) ? count_shared(member, &mounted) : 0;

		if (count > 0 && count < member->profile.count)
			return (struct mounted){0};
	}
	return mounted;
}

static bool has_the_like(const struct member *member, const struct storage_port *wanted)
{
	for (size_t i = 0; i < member->facts.port_count; i++)
		if (text_equal(member->facts.ports[i].label, wanted->port->label))
			return port_is_active(&member->facts.ports[i]) &&
			       profile_takes(&member->profile, &member->facts.ports[i]) == wanted->is_for_jobs;
	return false;
}

/* A rule that names a port would fail every node without it. */
static bool add_port(const struct fleet *fleet, size_t kind, struct storage_port port, struct storage *storage)
{
	for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++)
		if (is_sound(fleet, kind, member) && !has_the_like(member, &port))
			return false;
	storage->ports = memory_grow(storage->ports, storage->count, sizeof(*storage->ports));
	storage->ports[storage->count++] = port;
	return true;
}

bool storage_has_port(const struct storage *storage, const struct port_facts *port)
{
	for (size_t i = 0; i < storage->count; i++)
		if (text_equal(storage->ports[i].port->label, port->label))
			return true;
	return false;
}

struct storage storage_plan(const struct fleet *fleet, size_t kind)
{
	struct storage storage = {.over_all = mounted_over_all(fleet, kind)};

	for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++) {
		if (!is_sound(fleet, kind, member))
			continue;
		if (!storage.over_all.names[0] && mounts_over(member->mounts, UNKNOWN_PORT).names[0])
			names_add(&storage.unplaced, member->name);
		for (size_t i = 0; i < member->facts.port_count; i++) {
			const struct port_facts *port = &member->facts.ports[i];
			struct storage_port found = {port, mounted_over(member, port),
						     profile_takes(&member->profile, port)};

			if (found.mounted.names[0] && !(found.is_for_jobs && storage.over_all.names[0]) &&
			    !storage_has_port(&storage, port) && !add_port(fleet, kind, found, &storage))
				names_add(&storage.unplaced, member->name);
		}
	}
	return storage;
}

void storage_free(struct storage *storage)
{
	free(storage->ports);
	names_free(&storage->unplaced);
}
