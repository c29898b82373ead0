#include "policy/address.h"
#include "policy/export/consumers.h"
#include "policy/transports.h"

bool export_ucx_may_use(const struct export_inputs *inputs, size_t index)
{
	/* UCX skips iWARP devices, so naming one would leave it without a network. */
	return (inputs->group->consumers & BIT(CONSUMER_UCX)) && export_has_port(inputs, index) &&
	       !inputs->facts->ports[index].device.is_iwarp;
}

static bool is_exported(const struct export_inputs *inputs, size_t index)
{
	enum probe_outcome trial = inputs->facts->ports[index].ucx.outcome;

	return export_ucx_may_use(inputs, index) && trial != PROBE_FAILED && trial != PROBE_UNSUPPORTED;
}

/* Also where the probe did not answer: the job's other nodes may be held to this MTU, and it can do no harm. */
static bool needs_path_mtu(const struct export_inputs *inputs)
{
	const struct agreement *agreement = inputs->agreement;
	bool needed = agreement->mtus_differ || has_unanswered_port(inputs);

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		int own_bytes = is_exported(inputs, i) ? port_mtu_bytes(&inputs->facts->ports[i]) : NOT_KNOWN;

		/* A port whose rule gives no MTU may carry less, and UCX would not clamp it. */
		if (own_bytes != NOT_KNOWN && own_bytes < agreement->mtu_bytes)
			return false;
		needed |= own_bytes > agreement->mtu_bytes;
	}
	return needed && agreement->mtu_bytes != NOT_KNOWN && !agreement->beyond_reach;
}

/* UCX has one index for all devices, InfiniBand ones too, and drops a port that has nothing there. */
static void export_gid_index(const struct export_inputs *inputs, struct variables *variables)
{
	int index = NOT_KNOWN;

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];

		if (port->link_layer != LINK_LAYER_ETHERNET)
			return;
		if (!is_exported(inputs, i))
			continue;
		if (port->link.gid.index == NOT_KNOWN || (index != NOT_KNOWN && port->link.gid.index != index))
			return;
		index = port->link.gid.index;
	}
	if (index != NOT_KNOWN)
		variables_format(variables, "UCX_IB_GID_INDEX", "%d", index);
	variables_mark_per_node(variables, "UCX_IB_GID_INDEX");
}

/* UCX takes one partition for all ports, as a value without the membership bit. */
static void group_pkey(const struct group *group, const struct agreement *agreement, const char *name, char *buffer,
		       size_t size)
{
	int partition = NOT_KNOWN;

	(void)agreement;
	(void)name;
	for (size_t i = 0; i < group->rules.count; i++) {
		const struct port_rule *rule = &group->rules.items[i];

		if (rule->use != USE_JOB || rule->pkey == NOT_KNOWN)
			continue;
		if (partition != NOT_KNOWN && partition != (rule->pkey & PKEY_PARTITION))
			return;
		partition = rule->pkey & PKEY_PARTITION;
	}
	if (partition != NOT_KNOWN)
		text_format(buffer, size, "0x%x", (unsigned)partition);
}

static bool all_infiniband_ports_have_a_pkey_rule(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_exported(inputs, i) && inputs->facts->ports[i].link_layer == LINK_LAYER_INFINIBAND &&
		    inputs->judgement->ports[i].rule->pkey == NOT_KNOWN)
			return false;
	return true;
}

static void group_transports(const struct group *group, const struct agreement *agreement, const char *name,
			     char *buffer, size_t size)
{
	(void)name;
	transports_narrow(&group->ucx.tls, agreement->transports, buffer, size);
}

static void export_group_value(const struct export_inputs *inputs, struct variables *variables, const char *name,
			       group_value *value)
{
	char text[512] = "";

	value(inputs->group, inputs->agreement, name, text, sizeof(text));
	variables_set(variables, name, text);
	if (!is_alike_in_all_groups(inputs, value, name))
		variables_mark_per_node(variables, name);
}

void export_ucx(const struct export_inputs *inputs, struct variables *variables)
{
	bool has_job_port = false;

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		has_job_port |= export_has_port(inputs, i);
		if (is_exported(inputs, i))
			variables_extend(variables, "UCX_NET_DEVICES", inputs->facts->ports[i].label);
	}
	/* Working ports that UCX can't use: RDMA settings would only break it. */
	if (has_job_port && !variables_get(variables, "UCX_NET_DEVICES"))
		return;
	mark_device_list(inputs, variables, "UCX_NET_DEVICES");
	export_group_value(inputs, variables, "UCX_TLS", group_transports);
	/* The RC spelling, because UCX up to 1.8 has no other, and later ones put it first. */
	if (needs_path_mtu(inputs))
		variables_format(variables, "UCX_RC_PATH_MTU", "%d", inputs->agreement->mtu_bytes);
	export_gid_index(inputs, variables);
	if (all_infiniband_ports_have_a_pkey_rule(inputs))
		export_group_value(inputs, variables, "UCX_IB_PKEY", group_pkey);
}
