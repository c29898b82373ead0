#include "policy/adapter.h"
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
	return needed && agreement->mtu_bytes != NOT_KNOWN && !agreement->unexported_mtu;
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
static void group_pkey(struct group_value *value)
{
	int partition = NOT_KNOWN;

	for (size_t i = 0; i < value->group->rules.count; i++) {
		const struct port_rule *rule = &value->group->rules.items[i];

		if (rule->use != USE_JOB || rule->pkey == NOT_KNOWN)
			continue;
		if (partition != NOT_KNOWN && partition != (rule->pkey & PKEY_PARTITION))
			return;
		partition = rule->pkey & PKEY_PARTITION;
	}
	if (partition != NOT_KNOWN)
		TEXT_FORMAT(value->text, "0x%x", (unsigned)partition);
}

static bool all_infiniband_ports_have_a_pkey_rule(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_exported(inputs, i) && inputs->facts->ports[i].link_layer == LINK_LAYER_INFINIBAND &&
		    inputs->judgement->ports[i].rule->pkey == NOT_KNOWN)
			return false;
	return true;
}

static void group_transports(struct group_value *value)
{
	transports_narrow(&value->group->ucx.tls, value->agreement->transports, value->text, sizeof(value->text));
}

static void export_group_value(const struct export_inputs *inputs, struct variables *variables, const char *name,
			       void (*fill)(struct group_value *))
{
	struct group_value value = {inputs->group, inputs->agreement, name, ""};

	fill(&value);
	variables_set(variables, name, value.text);
	mark_unless_alike_in_all_groups(inputs, variables, name, fill);
}

static void plan(const struct export_inputs *inputs, struct variables *variables)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_exported(inputs, i))
			variables_extend(variables, "UCX_NET_DEVICES", inputs->facts->ports[i].label);
	/* Working ports that UCX can't use: RDMA settings would only break it. */
	if (export_next_port(inputs, NULL) && !variables_get(variables, "UCX_NET_DEVICES"))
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

/* The accelerated transports need such an adapter at both ends. One whose driver is not known may be. */
static void expect_transports(const struct export_inputs *inputs, struct variables *rules)
{
	unsigned accelerated =
		transport_find("dc")->network | transport_find("rc_x")->network | transport_find("ud_x")->network;
	unsigned lacking = accelerated, own = transports_network(&inputs->group->ucx.tls);
	char list[512] = "";

	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));)
		if (!device_family(&port->device)[0] || adapter_of(&port->device)->has_accelerated_ucx)
			lacking = own & ~inputs->agreement->transports & accelerated;
	for (size_t i = 0; i < transport_count; i++)
		if (transport_table[i].network && !(transport_table[i].network & ~lacking))
			TEXT_JOIN(list, ",", transport_table[i].name);
	variables_format(rules, "UCX_TLS", EXPECT_NONE_OF "%s", list);
}

static void expect(const struct export_inputs *inputs, struct variables *rules)
{
	int most = inputs->agreement->mtu_bytes == NOT_KNOWN ? 4096 : inputs->agreement->mtu_bytes;
	/* UCX refuses these two spellings. */
	char bad_mtus[64] = "256,2k";

	if (!export_next_port(inputs, NULL))
		return;
	expect_transports(inputs, rules);
	for (const struct port_facts *port = NULL; (port = export_next_port(inputs, port));)
		if (port_mtu_bytes(port) != NOT_KNOWN && port_mtu_bytes(port) < most)
			most = port_mtu_bytes(port);
	for (int bytes = 2 * most; bytes <= 4096; bytes *= 2)
		TEXT_APPEND(bad_mtus, ",%d", bytes);
	variables_format(rules, "UCX_RC_PATH_MTU", EXPECT_NONE_OF "%s", bad_mtus);
	variables_format(rules, "UCX_IB_PATH_MTU", EXPECT_NONE_OF "%s", bad_mtus);
}

static const struct consumer_variable rows[] = {
	{"UCX_NET_DEVICES", .device_rule = EXPECT_PORTS},
	/* The RC spelling would beat the user's. */
	{"UCX_RC_PATH_MTU", .yields_to = "UCX_IB_PATH_MTU"},
	/* Together they are an error. */
	{"UCX_IB_GID_INDEX", .yields_to = "UCX_IB_ROCE_SUBNET_LIST"},
	{"UCX_CONFIG_DIR", .yields_to = "UCX_IB_ROCE_SUBNET_LIST"},
	{0},
};

const struct consumer ucx_consumer = {
	.plan = plan,
	.expect = expect,
	.variables = rows,
	/* UCX would call its own UCX_CONFIG_DIR an unused variable, once for each rank. */
	.file = {"UCX_", "ucx.conf", "UCX_CONFIG_DIR", "UCX_WARN_UNUSED_ENV_VARS=n\n", .points_to_folder = true,
		 .takes_site_values = true},
	.traits = TAKES_LOWER_MTU,
	.mtu_variable = "UCX_RC_PATH_MTU",
};
