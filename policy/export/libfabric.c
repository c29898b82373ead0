#include <string.h>

#include "policy/adapter.h"
#include "policy/export/consumers.h"

static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

/* The length of a prefix that selects all of the job's devices and no other port, or 0. */
static size_t exact_prefix_length(const struct export_inputs *inputs, const char *first)
{
	const struct node_facts *facts = inputs->facts;
	size_t length = strlen(first);

	for (size_t i = 0; i < facts->port_count; i++)
		if (export_has_port(inputs, i) && common_length(first, facts->ports[i].device.name) < length)
			length = common_length(first, facts->ports[i].device.name);
	for (size_t i = 0; i < facts->port_count; i++)
		if (!export_has_port(inputs, i) && common_length(first, facts->ports[i].device.name) >= length)
			return 0;
	return facts->has_unlisted_devices ? 0 : length;
}

/* Before libfabric 2.6 each variable takes one prefix. Where none selects all rails, the first serves. */
static void select_verbs_devices(const struct export_inputs *inputs, const struct port_facts *first, size_t count,
				 struct variables *variables)
{
	size_t length = count > 1 ? exact_prefix_length(inputs, first->device.name) : 0;
	bool has_interface = first->link_layer != LINK_LAYER_INFINIBAND || first->link.ipoib == IPOIB_READY;

	variables_format(variables, "FI_VERBS_DEVICE_NAME", "%.*s", length ? (int)length : -1, first->device.name);
	mark_device_list(inputs, variables, "FI_VERBS_DEVICE_NAME");
	/* An interface's name is matched exactly where it can be, and also tells a card's two ports apart. */
	if (!length && has_interface)
		variables_set(variables, "FI_VERBS_IFACE", first->link.netdev);
	variables_mark_per_node(variables, "FI_VERBS_IFACE");
}

void export_libfabric(const struct export_inputs *inputs, struct variables *variables)
{
	const struct port_facts *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (export_has_port(inputs, i) && count++ == 0)
			first = &inputs->facts->ports[i];
	for (size_t i = 0; i < inputs->facts->port_count && !first; i++)
		if (is_unanswered(inputs, i))
			first = &inputs->facts->ports[i];
	if (!first)
		return;
	/* Nodes on one fabric have one kind of adapter, so they agree on the provider. */
	if (text_equal(device_family(&first->device), "efa")) {
		variables_set(variables, "FI_PROVIDER", "efa");
		for (size_t i = 0; i < inputs->facts->port_count; i++)
			if (export_has_port(inputs, i))
				variables_extend(variables, "FI_EFA_IFACE", inputs->facts->ports[i].device.name);
		mark_device_list(inputs, variables, "FI_EFA_IFACE");
	} else if (text_equal(device_family(&first->device), "hfi1")) {
		/* A filter, not an order: a build has one or both, and they find their own units. */
		variables_set(variables, "FI_PROVIDER", "opx,psm2");
	} else {
		variables_set(variables, "FI_PROVIDER", "verbs");
		if (count)
			select_verbs_devices(inputs, first, count, variables);
	}
}
