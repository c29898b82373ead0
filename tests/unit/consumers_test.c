/* What each consumer is told, and which of the user's own values draw a warning. A * marks a per-node variable. */
#include <arpa/inet.h>

#include "probe/pair/traffic_class.h"
#include "tests/doubles/live_root.h"
#include "tests/unit/judged_node.h"
#include "tests/unit/support.h"
#include "util/expectation.h"

#define ANY "ports: [{}]"
#define PINNED "ports: [{match: {name: mlx5_0, port: 1}, mtu: 4096}]"
#define FIRST "*UCX_NET_DEVICES=mlx5_0:1"
#define BOTH FIRST ",mlx5_1:1"
#define OPENIB "*OMPI_MCA_btl_openib_if_include=mlx5_0:1"
#define UCX_PML "OMPI_MCA_opal_common_ucx_tls=any OMPI_MCA_opal_common_ucx_devices=any"
#define VERBS "*FI_VERBS_DEVICE_NAME="
#define INTEL_MPI "I_MPI_FABRICS=shm:dapl I_MPI_FALLBACK=0"

typedef void planner(const struct export_inputs *inputs, struct variables *variables);

/* On a node of the group `own`, in a job that spans `other` too, if there is one. */
static struct variables planned(planner *plan, const char *own, const char *other, const struct node_facts *facts)
{
	const struct policy *policy = policy_from(formatted("{version: 1, groups: [{nodes: a1, %s}%s]}", own,
							    other ? formatted(", {%s}", other) : ""));
	struct judged_node node;
	struct variables variables = {0};

	judged_node_open(&node, policy, facts, NULL);
	plan(&node.inputs, &variables);
	judged_node_close(&node);
	return variables;
}

static void expect_settings(const char *own, const char *other, const struct node_facts *facts, const char *wanted)
{
	struct variables variables = planned(export_plan, own, other, facts);
	char text[1024] = "";

	for (const struct variable *at = variables.items; at < variables.items + variables.count; at++)
		TEXT_JOIN(text, " ", formatted("%s%s=%s", at->is_per_node ? "*" : "", at->name, at->value));
	variables_free(&variables);
	expect_text(formatted("%s; %s", own, other ? other : "alone"), text, wanted);
}

static void each_consumer_gets_its_row(NO_STATE)
{
	static const char *const rows[][3] = {
		{ANY, "roce roce", BOTH " *UCX_IB_GID_INDEX=3"},
		{ANY, "roce roce+gid-5", BOTH},
		{ANY, "roce ok", BOTH},
		{"ports: [{match: {link_layer: ethernet}}]", "roce ok", FIRST},
		{"ports: [{pkey: 0x8001}]", "pkey-8001", FIRST " UCX_IB_PKEY=0x1"},
		{"ports: [{match: {name: mlx5_0}, pkey: 0x8001}, {pkey: 0xffff}]", "pkey-8001 ok", BOTH},
		{"ports: [{match: {name: mlx5_0}, pkey: 0x8001}, {}]", "pkey-8001 ok", BOTH},
		{ANY, "ok ucx-fails", FIRST},
		{ANY ", ucx: {tls: rc}", "ok ucx-hung", ""},
		{ANY ", severity: {ucx: warn}", "ok ucx-fails", FIRST},
		{ANY ", ucx: {tls: rc}, export: [ucx, openmpi]", "ucx-foreign", OPENIB},

		{ANY ", export: openmpi", "ok ok", OPENIB ",mlx5_1:1"},
		{ANY ", export: [ucx, openmpi]", "ok down", FIRST " " OPENIB " " UCX_PML},

		{ANY ", export: libfabric", "ok", VERBS "mlx5_0"},
		{ANY ", export: libfabric", "ib0", VERBS "mlx5_0 *FI_VERBS_IFACE=ib0"},
		{ANY ", export: libfabric", "ib0+ipoib-down", VERBS "mlx5_0"},
		{ANY ", export: libfabric", "ib0 ok", VERBS "mlx5_"},
		{ANY ", export: libfabric", "down ok ok", ""},
		{ANY ", export: libfabric", "roce roce", VERBS "mlx5_ *FI_VERBS_GID_IDX=3"},
		{ANY ", export: libfabric", "efa efa", "FI_PROVIDER=efa *FI_EFA_IFACE=mlx5_0,mlx5_1"},
		{ANY ", export: libfabric", "hfi1", "FI_PROVIDER=opx,psm2"},

		{ANY ", export: nccl", "ok down ok", "*NCCL_IB_HCA==mlx5_0:1,mlx5_2:1"},
		{ANY ", export: nccl", "roce ok", "*NCCL_IB_HCA==mlx5_1:1"},
		{"ports: [{pkey: 0x8001}], export: nccl", "pkey-8001", "*NCCL_IB_HCA==mlx5_0:1 *NCCL_IB_PKEY=2"},

		{ANY ", export: [ucx, openmpi, dapl, libfabric, nccl]", "down", ""},
	};

	foreach (rows)
		expect_settings((*row)[0], NULL, node_from((*row)[1]), (*row)[2]);
}

static void nccl_is_told_the_kind_of_gid_where_the_ports_agree(NO_STATE)
{
	static const struct {
		const char *rule, *addresses[2];
		bool is_v2[2];
		const char *settings;
	} rows[] = {
		{"subnet: 10.0.0.0/8",
		 {"::ffff:10.0.0.1", "::ffff:10.1.0.1"},
		 {true, true},
		 "*NCCL_IB_ROCE_VERSION_NUM=2 *NCCL_IB_ADDR_FAMILY=AF_INET *NCCL_IB_ADDR_RANGE=10.0.0.0/8"},
		{"", {"fd93::1", "fd93::2"}, {true, false}, "*NCCL_IB_ADDR_FAMILY=AF_INET6"},
		{"", {"fd93::1", "::ffff:10.1.0.1"}, {false, false}, "*NCCL_IB_ROCE_VERSION_NUM=1"},
	};

	foreach (rows) {
		struct node_facts *facts = node_from("roce roce");

		for (size_t i = 0; i < facts->port_count; i++) {
			inet_pton(AF_INET6, row->addresses[i], facts->ports[i].link.gid.address);
			facts->ports[i].link.gid.is_roce_v2 = row->is_v2[i];
		}
		expect_settings(formatted("export: nccl, ports: [{%s}]", row->rule), NULL, facts,
				formatted("*NCCL_IB_HCA==mlx5_0:1,mlx5_1:1 %s", row->settings));
	}
}

static struct node_facts *with_dapl(const char *ports)
{
	struct node_facts *facts = node_from(ports);

	facts->dapl = (struct dapl_facts){.provider = "ofa-a", .names = "ofa-a,ofa-b"};
	return facts;
}

static void what_else_the_node_has_can_hold_a_setting_back(NO_STATE)
{
	struct node_facts *facts = with_dapl("ok ok");

	expect_settings(ANY ", export: dapl", NULL, facts,
			"*I_MPI_DAPL_PROVIDER=ofa-a " INTEL_MPI " DAT_OVERRIDE=" NODE_DAT_CONF);
	expect_settings(ANY ", export: dapl", NULL, node_from("ok"), "");
	facts->has_unlisted_devices = true;
	expect_settings(ANY ", export: libfabric", NULL, facts, "");
	TEXT_COPY(facts->site.config, "OMPI_MCA_btl_openib_if_exclude=x;");
	facts->ports[1].device.is_iwarp = true;
	expect_settings(ANY ", export: [ucx, openmpi]", NULL, facts, FIRST " " UCX_PML);
}

static void only_what_is_right_on_every_node_may_travel(NO_STATE)
{
#define MTU "ports: [{mtu: 4096}]"
	static const char *const rows[][3] = {
		{PINNED, NULL, "UCX_NET_DEVICES=mlx5_0:1"},
		{PINNED, PINNED, "UCX_NET_DEVICES=mlx5_0:1"},
		{PINNED, "ports: [{match: {name: mlx5_1, port: 1}, mtu: 4096}]", FIRST},
		{PINNED, MTU, FIRST},
		{"ports: [{match: {name: mlx5_0}}]", NULL, FIRST},
		{"ports: [{match: {name: 'mlx5_?', port: 1}}]", NULL, FIRST},
		{MTU, "ports: [{mtu: 2048}]", FIRST " UCX_RC_PATH_MTU=2048"},
		{MTU ", ucx: {tls: [dc, rc]}", MTU ", ucx: {tls: rc}", FIRST " UCX_TLS=rc"},
		{MTU ", ucx: {tls: [rc, cuda]}", MTU ", ucx: {tls: rc}", FIRST " *UCX_TLS=rc,cuda"},
		{"ports: [{mtu: 4096, pkey: 0xffff}]", MTU, FIRST " *UCX_IB_PKEY=0x7fff"},
		{MTU ", env: {UCX_IB_SL: 1}", MTU ", env: {UCX_IB_SL: 1}", FIRST " UCX_IB_SL=1"},
		{MTU ", env: {UCX_IB_SL: 1, SITE: a}", MTU, FIRST " *UCX_IB_SL=1 SITE=a"},
		{MTU ", env: {UCX_NET_DEVICES: all}", NULL, "UCX_NET_DEVICES=all"},
		{MTU ", export: [ucx, openmpi]", MTU, FIRST " " OPENIB},
	};

	foreach (rows)
		expect_settings((*row)[0], (*row)[1], node_from("ok"), (*row)[2]);
}

static void ours_yield_to_a_site_value_that_would_clash(NO_STATE)
{
	static const char *const rows[][4] = {
		{"ucx", "UCX_IB_PATH_MTU", "ok", "UCX_RC_PATH_MTU"},
		{"ucx", "UCX_IB_ROCE_SUBNETS", "roce", "UCX_IB_GID_INDEX"},
		{"openmpi", "OMPI_MCA_btl_openib_if_exclude", "ok", "OMPI_MCA_btl_openib_if_include"},
		{"openmpi", "OMPI_MCA_btl_openib_ipaddr_exclude", "ok", "OMPI_MCA_btl_openib_if_include"},
		{"dapl", "DAT_OVERRIDE", "ok", "I_MPI_DAPL_PROVIDER"},
		{"dapl", "I_MPI_DAPL_PROVIDER_LIST", "ok", "DAT_OVERRIDE"},
		{"dapl", "I_MPI_FABRICS", "ok", "I_MPI_FALLBACK"},
		{"dapl", "I_MPI_FABRICS_LIST", "ok", "I_MPI_FABRICS"},
		{"libfabric", "I_MPI_OFI_PROVIDER", "efa", "FI_PROVIDER"},
		{"libfabric", "FI_VERBS_IFACE", "ib0", "FI_VERBS_DEVICE_NAME"},
		{"libfabric", "FI_VERBS_DEVICE_NAME", "ib0", "FI_VERBS_IFACE"},
	};

	foreach (rows) {
		for (int is_set = 0; is_set < 2; is_set++) {
			const char *group = formatted("ports: [{mtu: 2048}], export: %s, env: {%s: %s}", (*row)[0],
						      (*row)[1], is_set ? "x" : "null");
			struct variables variables = planned(export_plan, group, NULL, with_dapl((*row)[2]));

			expect_number(group, variables_get(&variables, (*row)[3]) == NULL, is_set);
			variables_free(&variables);
		}
	}
}

static bool draws_a_warning(const char *own, const char *other, const struct node_facts *facts, const char *name,
			    const char *value)
{
	struct variables rules = planned(export_expectations, own, other, facts);
	const char *rule = variables_get(&rules, name);
	char how[160];
	bool is_broken = rule && expectation_is_broken(rule, value, how, sizeof(how));

	variables_free(&rules);
	return is_broken;
}

static void only_a_value_that_is_known_not_to_work_draws_a_warning(NO_STATE)
{
	static const struct {
		const char *own, *other, *ports, *name, *harmless, *harmful;
	} rows[] = {
		{ANY, NULL, "ok down", "UCX_NET_DEVICES", "mlx5_0:1,eth0", "mlx5_1:1"},
		{ANY, NULL, "ok corrupts", "UCX_NET_DEVICES", "all", "mlx5_0:1,mlx5_1:1"},
		{PINNED, NULL, "ok ok", "UCX_NET_DEVICES", "mlx5_1:1", "mlx5_2:1"},
		{ANY, NULL, "ok down", "OMPI_MCA_btl_openib_if_include", "mlx5_0", "mlx5_1"},
		{ANY, NULL, "ok down", "NCCL_IB_HCA", "mlx5", "=mlx5_1:1"},
		{ANY, NULL, "mlx4", "UCX_TLS", "rc,ud,ib,sm", "dc,sm"},
		{ANY, NULL, "mlx4 ok", "UCX_TLS", "dc,rc_x", ""},
		{MTU ", ucx: {tls: [dc, rc]}", MTU ", ucx: {tls: rc}", "ok", "UCX_TLS", "rc_x", "dc_mlx5"},
		{ANY, NULL, "ok", "UCX_RC_PATH_MTU", "4096", "2k"},
		{ANY, NULL, "mtu-1024", "UCX_RC_PATH_MTU", "1024", "2048"},
		{MTU, "ports: [{mtu: 2048}]", "ok", "UCX_IB_PATH_MTU", "1024", "4096"},
		{ANY ", export: dapl", NULL, "ok", "I_MPI_DAPL_PROVIDER", "ofa-b", "ofa-c"},
		{ANY ", export: dapl", NULL, "ok", "I_MPI_DAPL_PROVIDER", "ofa-a", "ofa-a, ofa-b"},
	};

	foreach (rows) {
		const struct node_facts *facts = with_dapl(row->ports);

		expect_number(row->harmless, draws_a_warning(row->own, row->other, facts, row->name, row->harmless),
			      false);
		expect_number(row->harmful, draws_a_warning(row->own, row->other, facts, row->name, row->harmful),
			      true);
	}

	struct node_facts *facts = node_from("ok down");

	facts->has_unlisted_devices = true;
	assert_false(draws_a_warning(ANY, NULL, facts, "UCX_NET_DEVICES", "mlx5_9:1"));
	assert_true(draws_a_warning(ANY, NULL, facts, "UCX_NET_DEVICES", "mlx5_1:1"));
	/* With no port that opens, no entry is known to work, but a list is still no name. */
	facts = node_from("no-provider");
	assert_false(draws_a_warning(ANY ", export: dapl", NULL, facts, "I_MPI_DAPL_PROVIDER", "ofa-a"));
	assert_true(draws_a_warning(ANY ", export: dapl", NULL, facts, "I_MPI_DAPL_PROVIDER", "ofa-a, ofa-b"));
}

static void long_lists_of_devices_are_compared_and_checked_to_their_end(NO_STATE)
{
	/* With the other group's extra one, NAMED is the most rules that a group may have. */
	enum { RAILS = 160, NAMED = 63 };
	static struct port_facts ports[RAILS];
	struct node_facts facts = *node_from("ok");
	char rules[RAILS * 96] = "";

	facts.ports = ports;
	facts.port_count = RAILS;
	for (int i = 0; i < RAILS; i++) {
		ports[i] = healthy_port(formatted("rail%056d", i), 1);
		if (i >= RAILS - NAMED)
			TEXT_APPEND(rules, "{match: {name: %s, port: 1}, mtu: 4096}, ", ports[i].device.name);
	}

	const char *own = formatted("ports: [%s]", rules);
	const char *others[] = {NULL, formatted("ports: [%s {match: {name: extra, port: 1}, mtu: 4096}]", rules)};

	foreach (others) {
		struct variables variables = planned(export_plan, own, *row, &facts);

		expect_part("UCX_NET_DEVICES", variables.items[0].value, ports[RAILS - 1].label);
		expect_number("differs by node", variables.items[0].is_per_node, *row != NULL);
		variables_free(&variables);
	}
	assert_false(draws_a_warning(own, NULL, &facts, "UCX_NET_DEVICES", ports[RAILS - 1].label));
	assert_true(draws_a_warning(own, NULL, &facts, "UCX_NET_DEVICES", "absent:1"));
}

static void a_group_has_the_traits_of_its_consumers(NO_STATE)
{
	static const struct {
		const char *export, *lowered_mtu;
		unsigned traits;
	} rows[] = {
		{"ucx", "1024", TAKES_LOWER_MTU},
		{"dapl", NULL, NEEDS_IP_INTERFACE | SENDS_AT_PORTS_MTU},
		{"libfabric, openmpi", NULL, NEEDS_IP_INTERFACE | SENDS_AT_PORTS_MTU},
		{"nccl", NULL, SENDS_AT_PORTS_MTU},
		{"ucx, openmpi", "1024", TAKES_LOWER_MTU},
	};

	foreach (rows) {
		const struct group *group = group_from(formatted(ANY ", export: [%s]", row->export));
		struct variables variables = {0};

		for (unsigned trait = 1; trait <= SENDS_AT_PORTS_MTU; trait *= 2)
			expect_number(row->export, export_has_trait(group, trait), (row->traits & trait) != 0);
		export_lower_mtu(group, 1024, &variables);
		expect_text(row->export, variables_get(&variables, "UCX_RC_PATH_MTU"), row->lowered_mtu);
		expect_text(row->export, variables_get(&variables, "UCX_UD_SEG_SIZE"), row->lowered_mtu);
		variables_free(&variables);
	}
}

static void a_test_takes_the_traffic_class_of_the_job(NO_STATE)
{
	static const struct {
		const char *export, *port, *name, *in_file, *in_sysfs;
		int class;
	} rows[] = {
		{"ucx", "roce", "OTHER", "", "", 106},
		{"ucx", "ok", "OTHER", "", "", 0},
		{"nccl", "roce", "OTHER", "", "", 0},
		{"nccl", "roce", "NCCL_IB_TC", "", "", 96},
		{"ucx", "roce", "UCX_IB_TRAFFIC_CLASS", "", "", 96},
		{"ucx", "roce", "OTHER", "", "Global tclass=160\n", 160},
		{"ucx", "roce", "OTHER", "", "Global tclass=0\ndst_ip=10.0.0.1/32,tclass=8\n", 0},
		{"ucx", "roce", "OTHER", "", "dst_ip=10.0.0.1/32,tclass=8\n", 106},
		{"nccl", "roce", "OTHER", "", "Global tclass=160\n", 160},
		{"ucx", "roce", "OTHER", "UCX_IB_TRAFFIC_CLASS=auto", "Global tclass=160\n", 160},
		{"ucx", "roce", "OTHER", "UCX_IB_TRAFFIC_CLASS=41", "", 41},
		{"ucx", "roce", "UCX_IB_TRAFFIC_CLASS", "UCX_IB_TRAFFIC_CLASS=41", "Global tclass=160\n", 96},
	};

	foreach (rows) {
		struct node_facts facts = *node_from(row->port);
		struct export_inputs inputs = {group_from(formatted(ANY ", export: %s", row->export)),
					       .facts = &facts};
		struct variables variables = {0};

		facts.ports->link.gid.is_roce_v2 = true;
		variables_set(&variables, row->name, "96");
		config_add(facts.site.config, "", row->in_file);
		scratch_write("sys/class/infiniband/mlx5_0/tc/1/traffic_class", row->in_sysfs);
		live_root = scratch_folder();
		expect_number(
			formatted("row %d", (int)(row - rows)),
			export_traffic_class(&inputs, &variables, facts.ports, traffic_class_of_port(facts.ports)),
			row->class);
		variables_free(&variables);
	}
}

#define BY_SUBNET "UCX_IB_ROCE_LOCAL_SUBNET=y"
#define BY_PLACE "NCCL_CROSS_NIC=0"

static void a_job_is_kept_on_like_rails_only_where_that_loses_no_node(NO_STATE)
{
	static const struct rail_reach unmet, fails = {CROSSING_FAILS, true, SUBNETS_SHARED},
					      works = {CROSSING_WORKS, true, SUBNETS_SHARED},
					      routed = {CROSSING_FAILS, true, SUBNETS_DIFFER},
					      one_absent = {CROSSING_FAILS, true, SUBNETS_UNKNOWN};
	enum { UNROUTED = 1, REMEMBERS = 2, ONE_SUBNET = 4, UNREAD = 8, ONE_NODE = 16, PARTIAL_LIST = 32 };
	static const struct {
		const struct rail_reach *reach;
		unsigned node;
		const char *wanted, *keys, *in_file, *ports;
	} rows[] = {
		{&fails, 0, .wanted = BY_SUBNET " " BY_PLACE},
		{&works, REMEMBERS, .wanted = ""},
		{&works, UNROUTED, .wanted = "*" BY_SUBNET},
		{&routed, UNROUTED, .wanted = BY_PLACE},
		{&one_absent, 0, .wanted = BY_PLACE},
		{&one_absent, UNROUTED, .wanted = "*" BY_SUBNET " " BY_PLACE},
		{&fails, PARTIAL_LIST, .wanted = "*" BY_PLACE},
		{&fails, ONE_SUBNET, .wanted = BY_PLACE},
		{&fails, UNREAD, .wanted = BY_PLACE},
		{&unmet, 0, .wanted = ""},
		{&unmet, REMEMBERS, .wanted = "*" BY_PLACE},
		{&unmet, UNROUTED, .wanted = "*" BY_SUBNET},
		{&unmet, UNROUTED | ONE_SUBNET, .wanted = ""},
		{&unmet, UNROUTED | REMEMBERS | ONE_NODE, .wanted = ""},
		{&unmet, UNROUTED, "*" BY_SUBNET, .ports = "roce roce+down"},
		{&fails, UNROUTED, "", .ports = "roce"},
		{&fails, 0, "", .ports = "ok ok"},
		{&fails, 0, BY_SUBNET, .keys = "export: ucx"},
		{&fails, 0, "",
		 .keys = "export: [ucx, nccl], env: {UCX_IB_ROCE_LOCAL_SUBNET: null, NCCL_CROSS_NIC: null}"},
		{&unmet, UNROUTED, "UCX_IB_ROCE_LOCAL_SUBNET=n", .keys = "env: {UCX_IB_ROCE_LOCAL_SUBNET: 'n'}"},
		{&fails, 0, "", .keys = "env: {UCX_IB_ROCE_SUBNET_PREFIX_LEN: '16'}"},
		{&fails, 0, "", .in_file = "UCX_IB_ROCE_REACHABILITY_MODE=all\nNCCL_CROSS_NIC=1"},
		{&fails, 0, BY_SUBNET " " BY_PLACE,
		 .in_file = "UCX_IB_ROCE_REACHABILITY_MODE=route\nUCX_IB_ROCE_LOCAL_SUBNET=n"},
	};

	foreach (rows) {
		const struct policy *policy = policy_from(formatted("{version: 1, groups: [{" ANY ", %s}]}",
								    row->keys ? row->keys : "export: [ucx, nccl]"));
		struct node_facts facts = *node_from(row->ports ? row->ports : "roce roce");
		struct variables variables = {0};
		struct judged_node node;
		char text[256] = "";

		for (size_t i = 0; i < facts.port_count; i++)
			facts.ports[i].roce.reach =
				(struct reach_facts){row->node & UNREAD	      ? 0
						     : row->node & ONE_SUBNET ? 1
									      : 1 + i,
						     row->node & UNROUTED, row->node & REMEMBERS};
		for (size_t i = 0; i < facts.port_count; i++)
			TEXT_FORMAT(facts.ports[i].link.netdev, "rail%zu", i);
		config_add(facts.site.config, "", row->in_file ? row->in_file : "");
		judged_node_open(&node, policy, &facts,
				 row->node & PARTIAL_LIST ? NULL
				 : row->node & ONE_NODE	  ? "a1"
							  : "a[1-2]");
		export_plan(&node.inputs, &variables);
		export_like_rails(&node.inputs, *row->reach, &variables);
		for (const struct variable *at = variables.items; at < variables.items + variables.count; at++)
			if (text_list_holds("UCX_IB_ROCE_LOCAL_SUBNET NCCL_CROSS_NIC", ' ', at->name))
				TEXT_JOIN(text, " ",
					  formatted("%s%s=%s", at->is_per_node ? "*" : "", at->name, at->value));
		expect_text(formatted("row %d", (int)(row - rows)), text, row->wanted);
		variables_free(&variables);
		judged_node_close(&node);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_consumer_gets_its_row),
		TEST(nccl_is_told_the_kind_of_gid_where_the_ports_agree),
		TEST(what_else_the_node_has_can_hold_a_setting_back),
		TEST(only_what_is_right_on_every_node_may_travel),
		TEST(ours_yield_to_a_site_value_that_would_clash),
		TEST(only_a_value_that_is_known_not_to_work_draws_a_warning),
		TEST(long_lists_of_devices_are_compared_and_checked_to_their_end),
		TEST(a_test_takes_the_traffic_class_of_the_job),
		TEST(a_job_is_kept_on_like_rails_only_where_that_loses_no_node),
		TEST(a_group_has_the_traits_of_its_consumers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
