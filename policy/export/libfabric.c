#include <string.h>
#include <sys/param.h>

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

	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));)
		length = MIN(length, common_length(first, port->device.name));
	for (size_t i = 0; i < facts->port_count; i++)
		if (!export_lists_port(inputs, i) && common_length(first, facts->ports[i].device.name) >= length)
			return 0;
	return facts->has_unlisted_devices ? 0 : length;
}

/* Before libfabric 2.6 each variable takes one prefix. Where none selects all rails, the first serves. */
static void select_verbs_devices(const struct export_inputs *inputs, const struct port_facts *first,
				 struct variables *variables)
{
	size_t length = export_next_port(inputs, first) ? exact_prefix_length(inputs, first->device.name) : 0;
	bool has_interface = first->link_layer != LINK_LAYER_INFINIBAND || first->link.ipoib == IPOIB_READY;

	variables_format(variables, "FI_VERBS_DEVICE_NAME", "%.*s", length ? (int)length : -1, first->device.name);
	mark_device_list(inputs, variables, "FI_VERBS_DEVICE_NAME");
	/* An interface's name is matched exactly where it can be, and also tells a card's two ports apart. */
	if (!length && has_interface)
		variables_set(variables, "FI_VERBS_IFACE", first->link.netdev);
	variables_mark_per_node(variables, "FI_VERBS_IFACE");
}

static void plan(const struct export_inputs *inputs, struct variables *variables)
{
	const struct port_facts *first = export_next_port(inputs, NULL),
				*any = first ? first : first_unnamed_port(inputs);

	if (!any)
		return;

	/* Nodes on one fabric have one kind of adapter, so they agree on the provider. */
	const struct adapter *adapter = adapter_of(&any->device);

	variables_set(variables, "FI_PROVIDER", adapter->fi_provider ? adapter->fi_provider : "verbs");
	if (adapter->fi_devices) {
		for (const struct port_facts *port = first; port; port = export_next_port(inputs, port))
			variables_extend(variables, adapter->fi_devices, port->device.name);
		mark_device_list(inputs, variables, adapter->fi_devices);
	} else if (first && !adapter->fi_provider) {
		select_verbs_devices(inputs, first, variables);
	}
}

static const struct consumer_variable rows[] = {
	/* Intel MPI aborts if they differ. */
	{"FI_PROVIDER", .yields_to = "I_MPI_OFI_PROVIDER"},
	/* Both filter, so together they may leave nothing. */
	{"FI_VERBS_IFACE", .yields_to = "FI_VERBS_DEVICE_NAME"},
	{"FI_VERBS_DEVICE_NAME", .yields_to = "FI_VERBS_IFACE"},
	{0},
};

const struct consumer libfabric_consumer = {plan, .variables = rows, .traits = NEEDS_IP_INTERFACE};
