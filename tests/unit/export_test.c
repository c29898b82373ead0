/* The settings of a job: what its nodes agree on, and what each adds of its own. */
#include "tests/unit/judged_node.h"
#include "tests/unit/support.h"

#define IB "match: {link_layer: infiniband}"
#define ROCE "match: {link_layer: ethernet}"
#define FIRST "UCX_NET_DEVICES=mlx5_0:1"
#define MISMATCH "warn fabric-mismatch"

/* On a node of the first group, a1. Without `job_nodes` the list is partial. */
static const char *settings_of(const char *groups, const char *job_nodes, const char *ports)
{
	const struct policy *policy = policy_from(formatted("{version: 1, groups: [%s]}", groups));
	struct judged_node node;
	struct variables variables = {0};
	struct findings findings = {0};
	char text[512];

	judged_node_open(&node, policy, node_from(ports), job_nodes);
	export_plan(&node.inputs, &variables);
	agreement_check(&node.agreement, &findings);
	TEXT_COPY(text, findings_text(&findings));
	for (size_t i = 0; i < variables.count; i++)
		TEXT_JOIN(text, " ", formatted("%s=%s", variables.items[i].name, variables.items[i].value));
	findings_free(&findings);
	variables_free(&variables);
	judged_node_close(&node);
	return formatted("%s", text);
}

static void exports_only_job_ports_that_work(NO_STATE)
{
	static const char *const rows[][3] = {
		{"ports: [{}]", "ok ok", FIRST ",mlx5_1:1"},
		{"ports: [{count: 1}]", "ok ok", FIRST ",mlx5_1:1"},
		{"ports: [{count: 1, rate: 200}]", "down slow corrupts ok", "UCX_NET_DEVICES=mlx5_3:1"},
		{"ports: [{}]", "ok hung no-memory", FIRST},
		{"ports: [{firmware: 20.31.*}]", "old-firmware", FIRST},
		{"ports: [{match: {name: mlx5_1}, use: health}, {}]", "ok ok", FIRST},
		{"ports: [{match: {name: mlx5_1}, use: ignore}, {}]", "ok ok", FIRST},
		{"ports: [{" IB "}]", "ok roce", FIRST},
		{"ports: [{}], severity: {port-down: ignore}", "ok down", FIRST},
		{"ports: [{}]", "down", ""},
		{"ports: []", "ok", ""},
		{"ports: [{}], export: []", "ok", ""},
		{"ports: [{mtu: 4096}]", "ok", FIRST},
		{"ports: [{mtu: 2048}]", "ok", FIRST " UCX_RC_PATH_MTU=2048"},
		{"ports: [{}], ucx: {tls: [rc, sm, self]}", "ok", FIRST " UCX_TLS=rc,sm,self"},
		{"ports: [{}], env: {UCX_IB_SL: 3}", "ok", FIRST " UCX_IB_SL=3"},
		{"ports: [{}], env: {UCX_NET_DEVICES: null, A: b}", "ok", "A=b"},
	};

	foreach (rows)
		expect_text((*row)[0], settings_of(formatted("{%s}", (*row)[0]), "a1", (*row)[1]), (*row)[2]);
}

static const char *settings_beside(const char *own, const char *other, const char *job_nodes, const char *ports)
{
	return settings_of(formatted("{nodes: 'a[1-9]', %s}, {nodes: 'b[1-9]', %s}", own, other), job_nodes, ports);
}

static void a_job_takes_the_smallest_mtu_on_a_fabric_that_it_shares(NO_STATE)
{
	static const struct {
		const char *own, *other, *job_nodes, *ports, *settings;
	} rows[] = {
		{"{mtu: 4096}", "{mtu: 2048}", "a[1-9]", "ok", FIRST},
		{"{mtu: 4096}", "{mtu: 2048}", "a1,b1", "ok", FIRST " UCX_RC_PATH_MTU=2048"},
		{"{mtu: 4096}", "{mtu: 2048}", NULL, "ok", FIRST " UCX_RC_PATH_MTU=2048"},
		{"{mtu: 1024}", "{mtu: 4096}", "a1,b1", "mtu-1024", FIRST " UCX_RC_PATH_MTU=1024"},
		{"{mtu: 4096}", "{mtu: 4096}", "a1,b1", "ok", FIRST},
		{"{mtu: 4096}", "{mtu: 512, use: health}, {mtu: 4096}", "a1,b1", "ok", FIRST},
		{"{mtu: 4096, " IB "}", "{mtu: 1024, " ROCE "}", NULL, "ok", FIRST},
		{"{mtu: 4096, " IB "}", "{mtu: 1024, " ROCE "}", "a1,b1", "ok", MISMATCH},
		{"{mtu: 4096, fabric: x}", "{mtu: 4096, fabric: y}", "a1,b1", "ok", MISMATCH},
		{"{mtu: 4096, fabric: x}", "{mtu: 4096, fabric: x}", "a1,b1", "ok", FIRST},
		{"{mtu: 4096}", "", "a1,b1", "ok", MISMATCH},
		{"{mtu: 4096, " IB "}, {mtu: 1024, " ROCE "}", "{mtu: 4096, " IB "}", "a1,b1", "ok roce", FIRST},
	};

	foreach (rows) {
		const char *own = formatted("ports: [%s]", row->own), *other = formatted("ports: [%s]", row->other);

		expect_text(formatted("%s beside %s", own, other),
			    settings_beside(own, other, row->job_nodes, row->ports), row->settings);
	}
}

static void a_job_takes_the_network_transports_that_all_share(NO_STATE)
{
	static const char *const rows[][3] = {
		{"dc, rc, ud, sm, self", "rc, ud, self", FIRST " UCX_TLS=rc,ud,sm,self"},
		{"rc, cuda_copy", "rc, rocm_copy", FIRST " UCX_TLS=rc,cuda_copy"},
		{"rc, self", "rc_v, self", FIRST " UCX_TLS=rc_v,self"},
		{"ib, sm", "rc, ud", FIRST " UCX_TLS=rc,ud,sm"},
		{"all", "rc", FIRST},
		{"rc", "", FIRST " UCX_TLS=rc"},
		{"dc, sm", "rc, sm", MISMATCH},
		{"dc, tcp", "rc, tcp", MISMATCH},
	};

	foreach (rows) {
		const char *own = formatted("ports: [{mtu: 4096}], ucx: {tls: [%s]}", (*row)[0]);
		const char *other = formatted("ports: [{mtu: 4096}], ucx: {tls: [%s]}", (*row)[1]);

		expect_text((*row)[0], settings_beside(own, other, "a1,b1", "ok"), (*row)[2]);
	}
}

static void a_partial_list_reaches_groups_that_a_third_one_joins(NO_STATE)
{
	assert_string_equal(settings_of("{nodes: a1, ports: [{mtu: 4096, fabric: x}]},"
					"{nodes: b1, ports: [{mtu: 1024, fabric: y}]},"
					"{nodes: c1, ports: [{mtu: 4096, fabric: x}, {mtu: 4096, fabric: y}]},"
					"{nodes: d1, ports: [{mtu: 512, fabric: z}]}",
					NULL, "ok"),
			    FIRST " UCX_RC_PATH_MTU=1024");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(exports_only_job_ports_that_work),
		TEST(a_job_takes_the_smallest_mtu_on_a_fabric_that_it_shares),
		TEST(a_job_takes_the_network_transports_that_all_share),
		TEST(a_partial_list_reaches_groups_that_a_third_one_joins),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
