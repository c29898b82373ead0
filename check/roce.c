#include "check/roce.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "policy/match.h"
#include "policy/roce.h"
#include "probe/roce.h"
#include "util/clock.h"
#include "util/file.h"

/* No rule asked for the look at ARP, so no job waits long for it. */
enum { ARP_ALLOWED_MS = 250 };

struct work {
	struct collection collection;
	const struct node_facts *facts;
	bool reads_arp;
};

static const struct port_rule *rule_of_rail(const struct group *group, const struct port_facts *port)
{
	const struct port_rule *rule = port_is_roce_rail(port) ? match_owner(group, port) : NULL;

	return rule && rule->use != USE_IGNORE ? rule : NULL;
}

static bool needs_dcb(const struct group *group, const struct port_facts *port)
{
	const struct port_rule *rule = rule_of_rail(group, port);

	return rule && rule_asks_for_qos(rule) && group->settings.severity[CODE_ROCE_QOS] != SEVERITY_IGNORE;
}

static bool needs_arp(const struct group *group, const struct node_facts *facts)
{
	const char *first = NULL;

	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		if (!port->link.ipv4_known || !rule_of_rail(group, port))
			continue;
		if (first && !text_equal(first, port->link.netdev))
			return group->settings.severity[CODE_ROCE_ARP] != SEVERITY_IGNORE;
		first = port->link.netdev;
	}
	return false;
}

/* Answers for every port, in their order. The lock keeps children from piling up behind the network's. */
static void read_in_child(void *context, int out)
{
	const struct work *work = context;
	const struct group *group = work->collection.group;
	struct probe_lock lock = collection_lock(&work->collection, "netlink");
	struct host_addresses addresses = {0};
	struct probe_result refusal;
	struct sysfs sysfs;

	if (!sysfs_open(&sysfs, work->collection.sysroot) ||
	    !probe_lock_take(&work->collection.state, &lock, &refusal))
		return;
	if (work->reads_arp && sysfs.is_live)
		addresses = host_addresses_read();
	for (size_t i = 0; i < work->facts->port_count; i++) {
		const struct port_facts *port = &work->facts->ports[i];
		struct roce_facts answer = {0};

		if (rule_of_rail(group, port))
			answer = roce_read(&sysfs, work->reads_arp ? &addresses : NULL, port->link.netdev,
					   needs_dcb(group, port));
		file_write_all(out, &answer, sizeof(answer));
	}
	free(addresses.items);
}

void roce_collect(const struct collection *collection, struct node_facts *facts)
{
	struct work work = {*collection, facts, needs_arp(collection->group, facts)};
	bool reads_dcb = false;
	struct child child;

	for (size_t i = 0; i < facts->port_count; i++)
		reads_dcb |= needs_dcb(collection->group, &facts->ports[i]);
	if (collection->opens_no_device || !(work.reads_arp || reads_dcb))
		return;
	if (!reads_dcb && !collection->sysroot)
		work.collection.deadline_ms = MIN(collection->deadline_ms, clock_now_ms() + ARP_ALLOWED_MS);
	child_start(&child, read_in_child, &work);
	child_await(&child, 1, work.collection.deadline_ms);
	for (size_t i = 0; i < facts->port_count; i++) {
		struct roce_facts *roce = &facts->ports[i].roce;

		if ((i + 1) * sizeof(*roce) <= child.length)
			memcpy(roce, child.output + i * sizeof(*roce), sizeof(*roce));
		else if (needs_dcb(collection->group, &facts->ports[i]))
			*roce = roce_unknown;
	}
	child_free(&child);
}
