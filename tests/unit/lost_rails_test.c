/* The settings of a node that has lost a rail, or all, and runs a job all the same. A * marks a per-node one. */
#include "probe/route.h"
#include "tests/unit/judged_node.h"
#include "tests/unit/support.h"

#define RATE "ports: [{rate: 200}]"
#define ALL ", export: [ucx, openmpi, dapl, libfabric, nccl], ucx: {tls: [rc, self]}, env: {SITE: a}"
#define TLS ", ucx: {tls: [rc, self]}"
#define APART "ports: [{match: {name: mlx5_0}, rate: 200, fabric: a}, {rate: 200, fabric: b}]"
#define JOINED "ports: [{rate: 200, fabric: a}]"

struct row {
	const char *keys, *ports, *job_nodes, *settings;
};

static void expect_settings(const struct row *row)
{
	struct node_facts *facts = node_from(row->ports);
	struct judged_node node;
	struct variables variables = {0};
	char text[1024] = "";

	TEXT_COPY(facts->tcp_interface, "eth0");
	judged_node_open(&node, policy_from(formatted("{version: 1, groups: [{%s}]}", row->keys)), facts,
			 row->job_nodes);
	export_plan(&node.inputs, &variables);
	for (const struct variable *at = variables.items; at < variables.items + variables.count; at++)
		TEXT_JOIN(text, " ", formatted("%s%s=%s", at->is_per_node ? "*" : "", at->name, at->value));
	expect_text(formatted("%s under %s on %s", row->ports, row->keys, row->job_nodes), text, row->settings);
	variables_free(&variables);
	judged_node_close(&node);
}

static void a_node_without_a_port_gets_only_the_sites_values(NO_STATE)
{
	static const struct row rows[] = {
		{RATE ALL, "down init", "n[1-2]", "SITE=a"},
		{RATE ALL, "corrupts", "n[1-2]", "SITE=a"},
		{RATE ALL, "", "n[1-2]", "SITE=a"},
		{RATE ALL, "slow", "n1", "SITE=a"},
		{RATE ALL ", severity: {port-down: warn}", "down", "n[1-2]", "SITE=a"},
	};

	foreach (rows)
		expect_settings(row);
}

static void a_node_whose_only_port_is_slow_still_agrees_with_the_others(NO_STATE)
{
	expect_settings(&(struct row){"ports: [{rate: 200, mtu: 2048, pkey: 0x8001}]" ALL, "slow+pkey-8001",
				      "n[1-2]",
				      "UCX_RC_PATH_MTU=2048 UCX_IB_PKEY=0x1 OMPI_MCA_opal_common_ucx_tls=any "
				      "OMPI_MCA_opal_common_ucx_devices=any SITE=a"});
}

static void ucx_gets_tcp_only_where_two_nodes_may_share_no_rail(NO_STATE)
{
	static const struct row rows[] = {
		{RATE TLS, "down ok", "n[1-2]", "*UCX_NET_DEVICES=mlx5_1:1,eth0 *UCX_TLS=rc,self,tcp"},
		{RATE, "ok slow", "n[1-2]", "*UCX_NET_DEVICES=mlx5_0:1,eth0"},
		{"ports: [{count: 2}], ucx: {tls: [rc, tcp]}", "ok", "n[1-2]",
		 "*UCX_NET_DEVICES=mlx5_0:1,eth0 UCX_TLS=rc,tcp"},
		{RATE TLS, "down ok", "n1", "*UCX_NET_DEVICES=mlx5_1:1 UCX_TLS=rc,self"},
		{RATE TLS, "ok ok", "n[1-2]", "*UCX_NET_DEVICES=mlx5_0:1,mlx5_1:1 UCX_TLS=rc,self"},
		{"ports: [{count: 1}]", "ok down", "n[1-2]", "*UCX_NET_DEVICES=mlx5_0:1"},
		{"ports: [{match: {name: mlx5_1}, use: health}, {}]", "ok down", "n[1-2]",
		 "*UCX_NET_DEVICES=mlx5_0:1"},
	};

	foreach (rows)
		expect_settings(row);
}

static void a_slow_rail_keeps_its_place_where_a_gap_would_cross_rails(NO_STATE)
{
#define BOTH ", export: [ucx, nccl]"
#define SECOND "*UCX_NET_DEVICES=mlx5_1:1"
	static const struct row rows[] = {
		{RATE BOTH, "slow ok", "n[1-2]", SECOND ",eth0 *NCCL_IB_HCA==mlx5_0:1,mlx5_1:1"},
		{JOINED BOTH, "slow ok", "n[1-2]", SECOND ",eth0 *NCCL_IB_HCA==mlx5_1:1"},
		{APART BOTH, "slow ok", "n[1-2]",
		 "*UCX_NET_DEVICES=mlx5_0:1,mlx5_1:1,eth0 *NCCL_IB_HCA==mlx5_0:1,mlx5_1:1"},
		{APART BOTH, "corrupts ok", "n[1-2]", SECOND ",eth0 *NCCL_IB_HCA==mlx5_1:1"},
		{APART BOTH, "down ok", "n[1-2]", SECOND ",eth0 *NCCL_IB_HCA==mlx5_1:1"},
		{APART BOTH, "slow ok", "n1", SECOND " *NCCL_IB_HCA==mlx5_1:1"},
		{RATE ", export: [openmpi, libfabric]", "slow ok", "n[1-2]",
		 "*OMPI_MCA_btl_openib_if_include=mlx5_0:1,mlx5_1:1 *FI_VERBS_DEVICE_NAME=mlx5_"},
	};

	foreach (rows)
		expect_settings(row);
}

static void a_shortened_list_never_travels_to_other_nodes(NO_STATE)
{
#define PINNED "export: nccl, ports: [{match: {name: mlx5_0, port: 1}}, {match: {name: mlx5_1, port: 1}}]"
	expect_settings(&(struct row){PINNED, "ok ok", "n[1-2]", "NCCL_IB_HCA==mlx5_0:1,mlx5_1:1"});
	expect_settings(&(struct row){PINNED, "ok down", "n[1-2]", "*NCCL_IB_HCA==mlx5_0:1"});
}

static void jobs_get_a_port_that_they_share_with_storage(NO_STATE)
{
	expect_settings(&(struct row){"ports: [{use: both, mtu: 2048, pkey: 0x8001}]", "pkey-8001", "n[1-2]",
				      "*UCX_NET_DEVICES=mlx5_0:1 UCX_RC_PATH_MTU=2048 UCX_IB_PKEY=0x1"});
}

static void tcp_takes_a_way_that_rests_on_no_judged_port(NO_STATE)
{
#define ROUTE(netdev, mask) netdev "\t0000000A\t00000000\t0001\t0\t0\t0\t" mask "\t0\t0\t0\n"
#define NEAR "00FFFFFF"
#define DEFAULT "00000000"
	static const char *const rows[][2] = {
		{ROUTE("eth0", NEAR) ROUTE("bond0", DEFAULT), "bond0"},
		{ROUTE("bond0", NEAR) ROUTE("eth0", NEAR), "eth0"},
		{ROUTE("ib0", DEFAULT) ROUTE("unplugged", DEFAULT) ROUTE("eth0", NEAR), "eth0"},
		{ROUTE("bond0", NEAR), ""},
	};

	scratch_write("sys/class/net/eth0/operstate", "up");
	scratch_write("sys/class/net/eth0/device/vendor", "");
	scratch_write("sys/class/net/bond0/operstate", "up");
	scratch_write("sys/class/net/ib0/operstate", "up");
	scratch_write("sys/class/net/unplugged/operstate", "down");
	foreach (rows) {
		struct node_facts *facts = node_from("ib0");
		struct sysfs sysfs;

		scratch_write("proc/net/route",
			      formatted("Iface Destination Gateway Flags RefCnt Use Metric Mask\n%s", (*row)[0]));
		assert_true(sysfs_open(&sysfs, scratch_folder()));
		route_find_interface(&sysfs, facts);
		sysfs_close(&sysfs);
		expect_text((*row)[0], facts->tcp_interface, (*row)[1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_node_without_a_port_gets_only_the_sites_values),
		TEST(a_node_whose_only_port_is_slow_still_agrees_with_the_others),
		TEST(ucx_gets_tcp_only_where_two_nodes_may_share_no_rail),
		TEST(a_slow_rail_keeps_its_place_where_a_gap_would_cross_rails),
		TEST(a_shortened_list_never_travels_to_other_nodes),
		TEST(jobs_get_a_port_that_they_share_with_storage),
		TEST(tcp_takes_a_way_that_rests_on_no_judged_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
