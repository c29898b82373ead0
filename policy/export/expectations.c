/* Only what is known not to work: a port that no rule judges, say, may well be fine. */
#include "policy/adapter.h"
#include "policy/export.h"
#include "policy/transports.h"
#include "util/expectation.h"

enum { LIST_BYTES = 8192 };

static bool is_known_bad(const struct export_inputs *inputs, size_t index)
{
	const struct port_facts *port = &inputs->facts->ports[index];

	return port_is_dead(port) || port->loopback.outcome == PROBE_FAILED;
}

static void expect_ports(const struct export_inputs *inputs, struct variables *rules, const char *name,
			 const char *kind)
{
	/* Where the survey left virtual functions out, a name that it lacks may still exist. */
	bool lists_the_bad = inputs->facts->has_unlisted_devices;
	char list[LIST_BYTES] = "";

	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_known_bad(inputs, i) == lists_the_bad &&
		    !TEXT_JOIN(list, ",", inputs->facts->ports[i].label))
			return;
	variables_format(rules, name, "%s%s", lists_the_bad ? EXPECT_NONE_OF : kind, list);
}

/* dc and the accelerated transports need mlx5 at both ends. */
static void expect_transports(const struct export_inputs *inputs, struct variables *rules)
{
	unsigned mlx5_only =
		transport_find("dc")->network | transport_find("rc_x")->network | transport_find("ud_x")->network;
	unsigned lacking = mlx5_only, own = transports_network(&inputs->group->ucx.tls);
	char list[LIST_BYTES] = "";

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		const char *family = device_family(&inputs->facts->ports[i].device);

		if (export_has_port(inputs, i) && (!family[0] || text_equal(family, "mlx5")))
			lacking = 0;
	}
	lacking |= own & ~inputs->agreement->transports & mlx5_only;
	for (size_t i = 0; i < transport_count; i++)
		if (transport_table[i].network && !(transport_table[i].network & ~lacking))
			TEXT_JOIN(list, ",", transport_table[i].name);
	variables_format(rules, "UCX_TLS", EXPECT_NONE_OF "%s", list);
}

static void expect_path_mtu(const struct export_inputs *inputs, struct variables *rules)
{
	int most = inputs->agreement->mtu_bytes == NOT_KNOWN ? 4096 : inputs->agreement->mtu_bytes;
	/* UCX refuses these two spellings. */
	char list[64] = "256,2k";

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		int own = port_mtu_bytes(&inputs->facts->ports[i]);

		if (export_has_port(inputs, i) && own != NOT_KNOWN && own < most)
			most = own;
	}
	for (int bytes = 2 * most; bytes <= 4096; bytes *= 2)
		TEXT_APPEND(list, ",%d", bytes);
	variables_format(rules, "UCX_RC_PATH_MTU", EXPECT_NONE_OF "%s", list);
	variables_format(rules, "UCX_IB_PATH_MTU", EXPECT_NONE_OF "%s", list);
}

void export_expectations(const struct export_inputs *inputs, struct variables *rules)
{
	bool has_ports = false;

	for (size_t i = 0; i < inputs->facts->port_count; i++)
		has_ports |= export_has_port(inputs, i);
	if (inputs->facts->dapl.provider[0])
		variables_format(rules, "I_MPI_DAPL_PROVIDER", EXPECT_ONE_OF "%s", inputs->facts->dapl.names);
	else if (inputs->group->consumers & BIT(CONSUMER_DAPL))
		variables_set(rules, "I_MPI_DAPL_PROVIDER", EXPECT_ONE_WORD);
	if (!has_ports)
		return;
	expect_ports(inputs, rules, "UCX_NET_DEVICES", EXPECT_PORTS);
	expect_ports(inputs, rules, "OMPI_MCA_btl_openib_if_include", EXPECT_DEVICES);
	expect_ports(inputs, rules, "NCCL_IB_HCA", EXPECT_DEVICES);
	expect_transports(inputs, rules);
	expect_path_mtu(inputs, rules);
}
