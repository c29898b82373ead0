/* A setting is exported only if it takes nothing away that worked. */
#include "probe/site.h"
#include "tests/unit/judged_node.h"
#include "tests/unit/support.h"

#define ANY "ports: [{}]"
#define MPI ANY ", export: [ucx, openmpi]"
#define DEVICES "UCX_NET_DEVICES"
#define PML "OMPI_MCA_opal_common_ucx_devices"
#define GDA "usr/lib64/ucx/libuct_ib_mlx5_gda.so.0="

/* `files` is "PATH=CONTENT|...", on the node. */
static struct variables planned(const char *groups, struct node_facts *facts, const char *files)
{
	const struct policy *policy = policy_from(formatted("{version: 1, groups: [{nodes: a1, %s}]}", groups));
	struct variables variables = {0};
	struct judged_node node;
	struct sysfs sysfs;

	scratch_empty();
	scratch_write("sys/empty", "");
	for (char file[256], *content; text_next_item(&files, '|', file, sizeof(file));) {
		content = file;

		const char *path = strsep(&content, "=");

		scratch_write(path, content);
	}
	assert_true(sysfs_open(&sysfs, scratch_folder()));
	site_read(&sysfs, policy->groups.items, &facts->site);
	sysfs_close(&sysfs);
	judged_node_open(&node, policy, facts, NULL);
	export_plan(&node.inputs, &variables);
	judged_node_close(&node);
	return variables;
}

/* `why` is a part of the reason, or NULL for a variable that is set. */
static void expect_fate(const char *groups, struct node_facts *facts, const char *files, const char *name,
			const char *why)
{
	struct variables variables = planned(groups, facts, files);
	const char *row = formatted("%s under %s with %s", name, groups, files);

	expect_number(row, variables_get(&variables, name) != NULL, !why);
	if (why)
		expect_part(row, variables_why_withheld(&variables, name), why);
	variables_free(&variables);
}

static void each_loss_has_its_reason(NO_STATE)
{
	static const struct {
		const char *groups, *ports, *files, *name, *why;
	} rows[] = {
		{ANY ", ucx: {tls: [rc, sm]}", "ok", "", "UCX_TLS", NULL},
		{ANY ", ucx: {tls: [rc, sm]}", "ok", "sys/module/nvidia/version=", "UCX_TLS", "add cuda"},
		{ANY ", ucx: {tls: [rc, cuda_ipc]}", "ok", "sys/module/nvidia/version=", "UCX_TLS", "add cuda"},
		{ANY ", ucx: {tls: [rc, cuda]}", "ok", "sys/module/nvidia/version=", "UCX_TLS", NULL},
		{ANY ", ucx: {tls: [rc, cuda]}", "ok", "sys/module/amdgpu/version=", "UCX_TLS", "add rocm"},
		{ANY ", ucx: {tls: rc}, stack: {modules: nvidia_peermem}", "ok", "", "UCX_TLS", "add cuda"},
		{ANY ", ucx: {tls: all}", "ok", "sys/module/nvidia/version=", "UCX_TLS", NULL},
		{"ports: [{mtu: 4096}], ucx: {tls: all}}, {ports: [{mtu: 4096}], ucx: {tls: rc}", "ok", "",
		 "UCX_TLS", "allows all"},
		{ANY, "ok", "sys/module/nvidia/version=|" GDA, DEVICES, "GPU-initiated"},
		{ANY, "ok", GDA, DEVICES, NULL},
		{ANY, "ok corrupts", "sys/module/nvidia/version=|" GDA, DEVICES, NULL},

		{ANY, "ok", "etc/ucx/ucx.conf=UCX_NET_DEVICES = mlx5_0:1\r\n", DEVICES, "ucx.conf sets " DEVICES},
		{ANY, "ok", "etc/ucx/ucx.conf=UCX_NET_DEVICES=all\n#UCX_TLS=tcp\n", DEVICES, NULL},
		{ANY, "ok", "etc/ucx/ucx.conf=\xef\xbb\xbfUCX_TLS=tcp,sm", DEVICES, "ucx.conf sets UCX_TLS"},
		{ANY, "ok", "etc/ucx/ucx.conf=UCX_TLS=tcp\nUCX_TLS=rc", DEVICES, NULL},
		{ANY ", env: {UCX_TLS: rc}", "ok", "etc/ucx/ucx.conf=UCX_TLS=tcp", DEVICES, NULL},
		{ANY ", ucx: {libraries: /opt/x/lib}", "ok",
		 "opt/x/lib/libucp.so.0=|opt/x/etc/ucx/ucx.conf=UCX_NET_DEVICES=x:1", DEVICES, "ucx.conf sets"},
		{ANY ", export: nccl", "ok", "etc/nccl.conf=NCCL_IB_HCA=^mlx5_2", "NCCL_IB_HCA", "nccl.conf sets"},
		{ANY ", export: nccl", "roce", "etc/nccl.conf=NCCL_IB_HCA=mlx5_2", "NCCL_IB_ADDR_FAMILY",
		 "NCCL_IB_HCA"},
		{MPI, "ok", "etc/openmpi/openmpi-mca-params.conf=btl_openib_if_include = mlx5_1",
		 "OMPI_MCA_btl_openib_if_include", "params.conf sets"},
		{MPI, "ok", "etc/openmpi-mca-params.conf= btl_openib_ipaddr_exclude =",
		 "OMPI_MCA_btl_openib_if_include", "ipaddr_exclude"},
		{ANY ", env: {UCX_TLS: tcp}", "ok", "", DEVICES, "UCX_TLS in the policy's env"},
		{ANY ", env: {UCX_NET_DEVICES: null}", "ok", "", DEVICES, "drops it"},

		{MPI, "ok", "", PML, NULL},
		{MPI, "hfi1", "", PML, "own path"},
		{MPI, "ice", "", PML, "own path"},
		{MPI, "efa", "", PML, "own path"},
		{MPI, "hfi1+hung", "", PML, "own path"},

		{ANY, "ok limited+ucx-foreign", "", DEVICES, "not tried"},
		{ANY, "ok hfi1+ucx-foreign", "", DEVICES, NULL},
		{ANY, "ok ucx-hung", "", DEVICES, "not tried"},
		{ANY, "down", "", DEVICES, "no job port moves bytes"},
		{ANY ", export: nccl", "ok hung", "", "NCCL_IB_HCA", "gave no answer"},

		{ANY ", export: libfabric", "no-ipoib", "", "FI_PROVIDER", "Intel MPI's mlx"},
		{ANY ", export: libfabric", "down ok ok", "", "FI_VERBS_DEVICE_NAME", "no prefix"},
		{ANY ", export: libfabric", "roce roce", "", "FI_VERBS_GID_IDX", NULL},
		{ANY ", export: libfabric", "roce roce+gid-5", "", "FI_VERBS_GID_IDX", "one index"},
	};

	foreach (rows)
		expect_fate(row->groups, node_from(row->ports), row->files, row->name, row->why);
}

static void a_library_that_is_absent_proves_nothing_on_other_adapters(NO_STATE)
{
	static const char *const rows[][4] = {
		{"mlx5_core", "ucx", DEVICES, NULL},
		{"hfi1", "ucx", DEVICES, "not known to work"},
		{"mlx5_core", "ucx, openmpi", PML, NULL},
		{"bnxt_en", "ucx", DEVICES, "not known to work"},
		{"efa", "libfabric", "FI_PROVIDER", "no libfabric"},
		{"efa", "libfabric", "FI_EFA_IFACE", NULL},
	};

	foreach (rows) {
		struct node_facts *facts = node_from("ok");

		TEXT_COPY(facts->ports[0].device.driver, (*row)[0]);
		facts->ports[0].ucx.outcome = facts->probes[KIND_LIBFABRIC].outcome = PROBE_ABSENT;
		expect_fate(formatted(ANY ", export: [%s]", (*row)[1]), facts, "", (*row)[2], (*row)[3]);
	}
}

static void a_list_must_fit_the_library_and_select_no_other_device(NO_STATE)
{
	static struct port_facts ports[65];
	struct node_facts facts = *node_from("ok");

	facts.ports = ports;
	for (size_t i = 0; i < COUNT_OF(ports); i++)
		ports[i] = healthy_port(formatted("mlx5_%zu", i), 1);
	facts.port_count = 64;
	expect_fate(ANY, &facts, "", DEVICES, NULL);
	facts.port_count = 65;
	expect_fate(ANY, &facts, "", DEVICES, "more than 64");
	expect_fate("export: libfabric, ports: [{match: {name: mlx5_1}}]", &facts, "", "FI_VERBS_DEVICE_NAME",
		    "no prefix");
}

static const char *one_value(const void *context, const char *name)
{
	const char *const *row = context;

	return text_equal(row[1], name) ? row[2] : NULL;
}

static void ours_give_way_only_to_values_that_are_fatal_beside_them(NO_STATE)
{
	static const char *const rows[][4] = {
		{DEVICES, "UCX_TLS", "tcp,cuda_copy,cuda_ipc", "clashes"},
		{DEVICES, "UCX_TLS", "^ib", "clashes"},
		{DEVICES, "UCX_TLS", "^rc,ud,dc", "clashes"},
		{DEVICES, "UCX_TLS", "^tcp", NULL},
		{DEVICES, "UCX_TLS", "^ud", NULL},
		{DEVICES, "UCX_TLS", "sm,\\rc_verbs,ud:aux", NULL},
		{DEVICES, "UCX_TLS", "all", NULL},
		{"UCX_TLS", DEVICES, "eth0", "clashes"},
		{"UCX_TLS", DEVICES, "eth0,rocep1s0:1", NULL},
		{PML, DEVICES, "eth0", "clashes"},
		{PML, "UCX_TLS", "tcp", "clashes"},
		{"UCX_IB_GID_INDEX", DEVICES, "mlx5_1:1", NULL},
		{"UCX_IB_GID_INDEX", DEVICES, "mlx5_1:1,mlx5_7:1", "clashes"},
		{"UCX_IB_GID_INDEX", DEVICES, "all", "clashes"},
		{"NCCL_IB_ADDR_FAMILY", "NCCL_IB_HCA", "=mlx5_0:1", NULL},
		{"NCCL_IB_ADDR_FAMILY", "NCCL_IB_HCA", "^mlx5_0:1", "clashes"},
	};
	struct variables ours =
		planned(ANY ", ucx: {tls: rc}, export: [ucx, openmpi, nccl]", node_from("roce roce"), "");
	char other[CLASH_NAME_BYTES];

	foreach (rows)
		expect_number(formatted("%s beside %s", (*row)[0], (*row)[2]),
			      export_clashes(&ours, (*row)[0], one_value, *row, other), (*row)[3] != NULL);
	variables_free(&ours);
}

static void a_job_inherits_what_the_users_home_held(NO_STATE)
{
	char config[CONFIG_BYTES];

	scratch_write("home/ucx.conf", "UCX_TLS=tcp\nUCX_LOG_LEVEL=info\n");
	scratch_write("home/.nccl.conf", "NCCL_IB_HCA==mlx5_1\n");
	scratch_write("own/ucx.conf", "UCX_TLS=ud\n");
	setenv("HOME", scratch_path("home"), 1);
	unsetenv("SLURM_JOB_ID");
	config_of_user(config);
	assert_string_equal(config, "UCX_TLS=tcp;NCCL_IB_HCA==mlx5_1;");
	setenv(USER_CONFIG_VARIABLE, config, 1);
	setenv("SLURM_JOB_ID", "1", 1);
	setenv("UCX_CONFIG_DIR", scratch_path("own"), 1);
	scratch_write("home/.nccl.conf", "NCCL_IB_HCA=unread\n");
	config_of_user(config);
	assert_string_equal(config, "NCCL_IB_HCA==mlx5_1;UCX_TLS=ud;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_loss_has_its_reason),
		TEST(a_library_that_is_absent_proves_nothing_on_other_adapters),
		TEST(a_list_must_fit_the_library_and_select_no_other_device),
		TEST(ours_give_way_only_to_values_that_are_fatal_beside_them),
		TEST(a_job_inherits_what_the_users_home_held),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
