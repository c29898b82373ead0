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

static bool selects_another_port(const struct export_inputs *inputs, const char *name, size_t length)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (!export_lists_port(inputs, i) &&
		    common_length(name, inputs->facts->ports[i].device.name) >= length)
			return true;
	return false;
}

/* Before libfabric 2.6 each variable takes one prefix. Returns whether it then selects just the job's ports. */
static bool select_verbs_devices(const struct export_inputs *inputs, const struct port_facts *first,
				 struct variables *variables)
{
	size_t length = strlen(first->device.name);
	bool is_alone = !export_next_port(inputs, first);
	/* An interface's name is matched exactly where it can be, and also tells a card's two ports apart. */
	bool names_interface = is_alone && first->link.netdev[0] &&
			       (first->link_layer != LINK_LAYER_INFINIBAND || first->link.ipoib == IPOIB_READY);

	for (const struct port_facts *port = first; port; port = export_next_port(inputs, port))
		length = MIN(length, common_length(first->device.name, port->device.name));
	if (!names_interface && (!length || selects_another_port(inputs, first->device.name, length) ||
				 (!is_alone && inputs->facts->has_unlisted_devices))) {
		variables_withhold(variables, "FI_VERBS_DEVICE_NAME", "no prefix selects just the job's ports");
		return false;
	}
	variables_format(variables, "FI_VERBS_DEVICE_NAME", "%.*s", (int)length, first->device.name);
	mark_device_list(inputs, variables, "FI_VERBS_DEVICE_NAME");
	variables_set(variables, "FI_VERBS_IFACE", names_interface ? first->link.netdev : NULL);
	variables_mark_per_node(variables, "FI_VERBS_IFACE");
	return true;
}

/* Datagrams otherwise use index 0, which is RoCE v1 on mlx5. There is one index, and it is looked up on port 1. */
static void select_gid(const struct export_inputs *inputs, const struct port_facts *first, bool is_filtered,
		       struct variables *variables)
{
	int index = first->link.gid.index;
	bool holds = true;

	if (first->link_layer != LINK_LAYER_ETHERNET || first->device.is_iwarp || index == NOT_KNOWN)
		return;
	for (const struct port_facts *port = first; port; port = export_next_port(inputs, port))
		holds &= port->link_layer == LINK_LAYER_ETHERNET && port->number == 1 &&
			 port->link.gid.index == index;
	variables_format(variables, "FI_VERBS_GID_IDX", "%d", index);
	variables_mark_per_node(variables, "FI_VERBS_GID_IDX");
	if (!holds || !is_filtered)
		variables_withhold(variables, "FI_VERBS_GID_IDX", "one index does not hold for every device");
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
		select_gid(inputs, first, select_verbs_devices(inputs, first, variables), variables);
	}
}

/* FI_PROVIDER is a filter. */
static const char *hides_a_provider(const struct export_inputs *inputs, const char *value)
{
	if (text_equal(value, "verbs"))
		return "it would hide every other provider, such as Intel MPI's mlx, psm3, shm and tcp";
	return inputs->facts->probes[KIND_LIBFABRIC].outcome == PROBE_ABSENT
		       ? "this node has no libfabric to try it with"
		       : NULL;
}

static const char *fails_the_trial(const struct export_inputs *inputs, const char *value)
{
	const struct probe_result *trial = &inputs->facts->probes[KIND_LIBFABRIC];

	(void)value;
	return trial->outcome > PROBE_PASSED ? trial->detail : NULL;
}

static const struct consumer_variable rows[] = {
	/* Both filter, so together they may leave nothing. */
	{"FI_VERBS_DEVICE_NAME", "FI_VERBS_IFACE", .objects = hides_an_untried_rail},
	{"FI_VERBS_IFACE", "FI_VERBS_DEVICE_NAME", .objects = hides_an_untried_rail},
	{"FI_VERBS_GID_IDX", "FI_VERBS_DEVICE_NAME>,FI_VERBS_IFACE>", .objects = hides_an_untried_rail},
	{"FI_EFA_IFACE", .objects = hides_an_untried_rail},
	/* Intel MPI aborts if they differ. Open MPI would be left without the provider that it is told to use. */
	{"FI_PROVIDER",
	 "I_MPI_OFI_PROVIDER,OMPI_MCA_mtl_ofi_provider_include,OMPI_MCA_opal_common_ofi_provider_include",
	 .objects = hides_a_provider},
	{0},
};

const struct consumer libfabric_consumer = {plan, .variables = rows, .objects = fails_the_trial,
					    .traits = NEEDS_IP_INTERFACE | SENDS_AT_PORTS_MTU};
