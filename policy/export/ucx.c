#include <string.h>

#include "policy/adapter.h"
#include "policy/address.h"
#include "policy/export/consumers.h"
#include "policy/transports.h"

/* ucp_context.c keeps a bit for each. Its INI reader takes 200 bytes, with the zero at their end. */
enum { MOST_UCX_DEVICES = 64, LONGEST_UCX_LINE = 199 };

bool export_ucx_may_use(const struct export_inputs *inputs, size_t index)
{
	/* UCX skips iWARP devices, so naming one would leave it without a network. */
	return (inputs->group->consumers & BIT(CONSUMER_UCX)) &&
	       (export_has_port(inputs, index) || keeps_its_place(inputs, index, RAILS_APART)) &&
	       !inputs->facts->ports[index].device.is_iwarp;
}

bool export_ucx_is_kept_off_rdma(const struct export_inputs *inputs)
{
	return site_has_set(inputs, UCX_TLS_WITHOUT_RDMA);
}

/* A port that can't reach itself may well reach other nodes. */
static bool is_beyond_trial(const struct port_facts *port)
{
	return port->ucx.outcome == PROBE_UNSUPPORTED && port_why_not_to_itself(port) &&
	       !adapter_of(&port->device)->is_foreign_to_ucx;
}

static bool is_exported(const struct export_inputs *inputs, size_t index)
{
	const struct port_facts *port = &inputs->facts->ports[index];
	enum probe_outcome trial = port->ucx.outcome;

	/* A job may bring its own UCX, which is known to work only on some adapters. */
	if (trial == PROBE_ABSENT && device_family(&port->device)[0] &&
	    !(adapter_of(&port->device)->works_with & BIT(KIND_UCX)))
		return false;
	return export_ucx_may_use(inputs, index) && trial != PROBE_FAILED &&
	       (trial != PROBE_UNSUPPORTED || is_beyond_trial(port));
}

/* Where no port is left to give, UCX may still find one that is only slow or flaps. */
static bool may_carry(const struct export_inputs *inputs, size_t index)
{
	const struct port_facts *port = &inputs->facts->ports[index];

	return is_exported(inputs, index) ||
	       (!export_next_port(inputs, NULL) && is_faulty_but_moves_bytes(inputs, index) &&
		!port->device.is_iwarp && port->ucx.outcome != PROBE_FAILED &&
		!adapter_of(&port->device)->is_foreign_to_ucx);
}

bool ucx_may_have_rdma(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (may_carry(inputs, i))
			return true;
	return !export_next_port(inputs, NULL) && has_unanswered_port(inputs);
}

/* All or none: of nodes that each ran out of time for other ports, two might be left without a rail in common. */
static bool names_devices(const struct export_inputs *inputs)
{
	bool is_any = false;

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];

		if (is_exported(inputs, i) && (port->ucx.outcome > PROBE_FAILED || is_beyond_trial(port)))
			return false;
		is_any |= is_exported(inputs, i);
	}
	return is_any && !inputs->facts->is_ucx_untried;
}

/* Also where the probe did not answer: the job's other nodes may be held to this MTU, and it can do no harm. */
static bool needs_path_mtu(const struct export_inputs *inputs)
{
	const struct agreement *agreement = inputs->agreement;
	bool needed = agreement->mtus_differ || has_unanswered_port(inputs);

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		int own_bytes = may_carry(inputs, i) ? port_mtu_bytes(&inputs->facts->ports[i]) : NOT_KNOWN;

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

		if (!rule_serves_jobs(rule) || rule->pkey == NOT_KNOWN)
			continue;
		if (partition != NOT_KNOWN && partition != (rule->pkey & PKEY_PARTITION))
			return;
		partition = rule->pkey & PKEY_PARTITION;
	}
	if (partition != NOT_KNOWN)
		TEXT_FORMAT(value->text, "0x%x", (unsigned)partition);
}

/* UCX drops a port that is not in the partition, as where a changed policy names a wrong one. */
static bool all_infiniband_ports_have_their_pkey(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct port_facts *port = &inputs->facts->ports[i];

		if (may_carry(inputs, i) && port->link_layer == LINK_LAYER_INFINIBAND &&
		    (inputs->judgement->ports[i].rule->pkey == NOT_KNOWN ||
		     (port->link.pkey.table_known && port->link.pkey.index == NOT_KNOWN)))
			return false;
	}
	return true;
}

static const char *narrows_all(const struct group *group, const char *list)
{
	for (size_t i = 0; i < group->ucx.tls.count; i++)
		if (text_equal(group->ucx.tls.items[i], "all") && !text_list_holds(list, ',', "all"))
			return "the group allows all transports, and a list of some would hide those of GPUs";
	return NULL;
}

static unsigned gpus_of_group(const struct group *group)
{
	return gpus_of_modules(&group->stack.modules) | (group->gpudirect ? BIT(GPU_CUDA) : 0);
}

/* UCX then takes a GPU's pointer for one to host memory, and crashes. */
static const char *hides_a_gpu_transport(const struct export_inputs *inputs, const char *value)
{
	const char *reason = narrows_all(inputs->group, value);

	return reason ? reason
		      : transports_hide_gpu(value, inputs->facts->site.gpus | gpus_of_group(inputs->group));
}

static void group_transports(struct group_value *value)
{
	transports_narrow(&value->group->ucx.tls, value->agreement->transports, value->text, sizeof(value->text));
}

/* mpirun must not carry the list to the nodes of a group that is spared it. */
static void exported_transports(struct group_value *value)
{
	group_transports(value);
	if (narrows_all(value->group, value->text) || transports_hide_gpu(value->text, gpus_of_group(value->group)))
		value->text[0] = '\0';
}

static const char *hides_a_device(const struct export_inputs *inputs, const char *value)
{
	size_t count = 1;

	for (const char *at = value; (at = strchr(at, ',')); at++)
		count++;
	if (count > MOST_UCX_DEVICES)
		return "UCX aborts on a list of more than 64 devices";
	/* Keeping a job off a faulty port, or one that is not for jobs, comes first. */
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (!is_exported(inputs, i) && !port_is_dead(&inputs->facts->ports[i]))
			return NULL;
	return inputs->facts->site.has_gpu_initiated_ucx && !inputs->facts->has_unlisted_devices
		       ? "it would keep UCX off no port, but hide its GPU-initiated devices, such as cuda0-mlx5_0:1"
		       : NULL;
}

static void explain_no_devices(const struct export_inputs *inputs, struct variables *variables)
{
	const char *reason = ucx_may_have_rdma(inputs) ? "UCX was not tried on every job port"
						       : "UCX is not known to work on any job port";

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const struct probe_result *trial = &inputs->facts->ports[i].ucx;

		if (export_ucx_may_use(inputs, i) && trial->outcome > PROBE_PASSED && trial->detail[0])
			reason = trial->detail;
	}
	variables_withhold(variables, "UCX_NET_DEVICES", reason);
	if (inputs->group->ucx.tls.count)
		variables_withhold(variables, "UCX_TLS", reason);
}

static void export_group_value(const struct export_inputs *inputs, struct variables *variables, const char *name,
			       void (*fill)(struct group_value *))
{
	struct group_value value = {inputs->group, inputs->agreement, name, ""};

	fill(&value);
	variables_set(variables, name, value.text);
	mark_unless_alike_in_all_groups(inputs, variables, name, fill);
}

/* Two nodes that have lost different rails may share none. UCX then has TCP, as it would without us. */
static void allow_tcp(const struct export_inputs *inputs, struct variables *variables)
{
	unsigned tcp = transport_find("tcp")->network;

	variables_extend(variables, "UCX_NET_DEVICES", inputs->facts->tcp_interface);
	if (!variables_get(variables, "UCX_TLS") || (inputs->agreement->transports & tcp))
		return;
	variables_extend(variables, "UCX_TLS", "tcp");
	variables_mark_per_node(variables, "UCX_TLS");
}

static void plan(const struct export_inputs *inputs, struct variables *variables)
{
	bool has_devices = names_devices(inputs), has_job_ports = group_has_job_ports(inputs->group);

	if (has_job_ports && !has_devices)
		explain_no_devices(inputs, variables);
	/* Ports that UCX can't use: RDMA settings would only break it. */
	if (has_job_ports && !ucx_may_have_rdma(inputs))
		return;
	for (size_t i = 0; i < inputs->facts->port_count && has_devices; i++)
		if (is_exported(inputs, i))
			variables_extend(variables, "UCX_NET_DEVICES", inputs->facts->ports[i].label);
	mark_device_list(inputs, variables, "UCX_NET_DEVICES");
	/* A node without it offers every transport, and so agrees with the others. */
	if (has_devices || !has_job_ports) {
		export_group_value(inputs, variables, "UCX_TLS", group_transports);
		mark_unless_alike_in_all_groups(inputs, variables, "UCX_TLS", exported_transports);
	}
	if (has_devices && export_needs_tcp(inputs) && inputs->facts->tcp_interface[0])
		allow_tcp(inputs, variables);
	/* The RC spelling, because UCX up to 1.8 has no other, and later ones put it first. */
	if (needs_path_mtu(inputs))
		variables_format(variables, "UCX_RC_PATH_MTU", "%d", inputs->agreement->mtu_bytes);
	if (has_devices)
		export_gid_index(inputs, variables);
	if (all_infiniband_ports_have_their_pkey(inputs))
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
	/* RDMA ports with TCP alone, or the reverse, leave UCX no network. */
	{"UCX_NET_DEVICES", UCX_TLS_WITHOUT_RDMA, hides_a_device, .device_rule = EXPECT_PORTS},
	{"UCX_TLS", UCX_DEVICES_WITHOUT_RDMA, .objects = hides_a_gpu_transport},
	/* The RC spelling would beat the user's. */
	{"UCX_RC_PATH_MTU", .yields_to = "UCX_IB_PATH_MTU"},
	{"UCX_UD_SEG_SIZE", .yields_to = "UCX_RC_PATH_MTU,UCX_IB_PATH_MTU,UCX_IB_SEG_SIZE"},
	/* With the first it is an error. Another port may have nothing at that index. */
	{"UCX_IB_GID_INDEX", .yields_to = "UCX_IB_ROCE_SUBNETS,UCX_NET_DEVICES>"},
	/* It would beat the first. With the others, the subnet may be another than the one that we looked at. */
	{"UCX_IB_ROCE_LOCAL_SUBNET",
	 .yields_to = "UCX_IB_ROCE_REACHABILITY_MODE,UCX_IB_ROCE_SUBNET_PREFIX_LEN,UCX_IB_ROCE_SUBNETS,"
		      "UCX_IB_GID_INDEX>,UCX_NET_DEVICES>"},
	{0},
};

const struct consumer ucx_consumer = {
	.plan = plan,
	.expect = expect,
	.variables = rows,
	/* UCX would call its own UCX_CONFIG_DIR an unused variable, once for each rank. */
	.file = {"UCX_", "ucx.conf", "UCX_CONFIG_DIR", "UCX_WARN_UNUSED_ENV_VARS=n\n", LONGEST_UCX_LINE,
		 .points_to_folder = true, .takes_site_values = true},
	.like_rails = {"UCX_IB_ROCE_LOCAL_SUBNET", "y", .goes_by_subnet = true},
	.traits = TAKES_LOWER_MTU,
	.site_file = {"ucx.conf", "", "etc/ucx usr/local/etc/ucx"},
	.mtu_variable = "UCX_RC_PATH_MTU",
	/* UD sends packets of the port's own MTU, whatever the other says. */
	.datagram_mtu_variable = "UCX_UD_SEG_SIZE",
	.users_mtu_variable = "UCX_IB_PATH_MTU",
};
