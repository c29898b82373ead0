/* GPUDirect, from made-up PCI trees to findings. */
#include <errno.h>
#include <infiniband/verbs.h>
#include <unistd.h>

#include "policy/gpudirect.h"
#include "tests/doubles/live_root.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"
#include "util/clock.h"
#include "util/file.h"

#define ROOT_PORT "pci0000:00/0000:00:01.0"
#define SWITCH ROOT_PORT "/0000:01:00.0"
#define TO_GPU SWITCH "/0000:02:00.0"
#define TO_CARD SWITCH "/0000:02:01.0"
#define GPU TO_GPU "/0000:03:00.0"
#define NEAR_CARD TO_CARD "/0000:04:00.0"
#define FAR_CARD "pci0000:40/0000:40:01.0/0000:41:00.0"
#define OF(function) "sys/devices/" function "/"

static int dmabuf_errno;

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd,
				 int access)
{
	(void)pd, (void)offset, (void)length, (void)iova, (void)access;
	errno = fd == -1 ? dmabuf_errno : EINVAL;
	return NULL;
}

/* ACS comes second in the list of extended capabilities. A user other than root gets 64 bytes. */
static void write_config(const char *bridge, uint8_t control, size_t size)
{
	uint8_t config[4096] = {[0x100] = 0x01, 0x00, 0x81, 0x14, [0x148] = 0x0d, 0x00,
				0x01,		0x00, 0x7f, 0x00, control};
	struct error error;

	assert_true(
		file_replace(scratch_path(formatted("sys/devices/%s/config", bridge)), config, size, 0644, &error));
}

static void add_gpu(const char *driver, const char *place, const char *pci_class)
{
	scratch_write(formatted("sys/devices/%s/class", place), pci_class);
	scratch_write(formatted("sys/devices/%s/numa_node", place), "0\n");
	scratch_link(formatted("sys/bus/pci/drivers/%s/%s", driver, basename(place)),
		     formatted("../../../../devices/%s", place));
}

static void add_card(int number, const char *place)
{
	const char *device = formatted("devices/%s/infiniband/mlx5_%d", place, number);

	scratch_write(formatted("sys/%s/ports/1/state", device), "4: ACTIVE\n");
	scratch_write(formatted("sys/%s/ports/1/link_layer", device), "InfiniBand\n");
	scratch_link(formatted("sys/class/infiniband/mlx5_%d", number), formatted("../../%s", device));
	verbs->device_count = number + 1;
}

static void start(const char *card)
{
	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	scratch_empty();
	live_root = scratch_folder();
	dmabuf_errno = EBADF;
	add_gpu("nvidia", GPU, "0x030200\n");
	add_card(0, card);
	scratch_write("sys/module/nvidia/taint", "OE\n");
	write_config(SWITCH, 0, 4096);
	write_config(TO_GPU, 0, 4096);
	write_config(TO_CARD, 0, 4096);
}

struct seen {
	const char *findings, *message, *nearest, *not_run;
};

static struct seen check_node(const char *group_keys, bool is_capture)
{
	struct quick_request request = live_node_request();
	struct gpu_path paths[MOST_GPUS];
	struct quick_check check;
	char nearest[256] = "";

	request.may_reuse = true;
	request.sysroot = is_capture ? scratch_folder() : NULL;
	scratch_write("policy.yaml", formatted("{version: 1, checks: {deadline: {quick: 60s}, max_message: 4k}, "
					       "groups: [{export: [], %s}]}",
					       group_keys));
	clock_sleep_ms(2);
	quick_prepare(&check, scratch_path("policy.yaml"), request.node);
	quick_run(&check, &request);
	gpu_paths_find(check.group, &check.facts, &check.judgement, paths);
	for (size_t i = 0; i < check.facts.gpus.count; i++)
		TEXT_JOIN(nearest, " ", paths[i].port ? paths[i].port->label : "-");

	const struct finding *worst = findings_worst(&check.judgement.findings);
	struct seen seen = {findings_text(&check.judgement.findings), formatted("%s", worst ? worst->message : ""),
			    formatted("%s", nearest),
			    gpudirect_not_run(check.group, &check.facts, &check.judgement)};

	quick_free(&check);
	return seen;
}

#define ASKS "gpudirect: true, ports: [{}]"

static void either_peer_memory_or_dmabuf_serves(NO_STATE)
{
	static const struct {
		const char *name, *peer_file, *taint;
		int answer;
		const char *findings;
	} rows[] = {
		{"dma-buf", NULL, "OE", EBADF, ""},
		{"peermem", "sys/module/nvidia_peermem/version", "POE", EOPNOTSUPP, ""},
		{"nv_peer_mem", "sys/kernel/mm/memory_peers/nv_mem/version", "POE", EOPNOTSUPP, ""},
		{"the GPU's half is missing", NULL, "POE", EBADF, "warn gpudirect"},
		{"the card's half is missing", NULL, "OE", EOPNOTSUPP, "warn gpudirect"},
		{"an old kernel", NULL, "OE", EPROTONOSUPPORT, "warn gpudirect"},
		{"no answer", NULL, "OE", ENOMEM, "unknown gpudirect mlx5_0:1"},
	};

	foreach (rows) {
		start(NEAR_CARD);
		if (row->peer_file)
			scratch_write(row->peer_file, "1\n");
		scratch_write("sys/module/nvidia/taint", row->taint);
		dmabuf_errno = row->answer;
		expect_text(row->name, check_node(ASKS, false).findings, row->findings);
		expect_text(row->name, check_node("ports: [{}]", false).findings, "");
	}
}

static void a_reused_pass_opens_no_device_for_dmabuf(NO_STATE)
{
	start(NEAR_CARD);
	check_node(ASKS, false);
	verbs->opens = 0;
	expect_text("findings", check_node(ASKS, false).findings, "");
	expect_number("opens", verbs->opens, 0);
}

static void the_path_is_judged_as_the_platform_needs(NO_STATE)
{
	static const char guest[] = "sys/devices/system/cpu/modalias",
			  features[] = "cpu:type:x86:feature:,0000,009F\n";
	static const char grace[] = OF(ROOT_PORT) "vendor", numa[] = OF(FAR_CARD) "numa_node";
	static const struct {
		const char *name, *card, *file, *content, *acs_bridge, *keys, *findings, *message;
	} rows[] = {
		{"one switch", NEAR_CARD, .findings = ""},
		{"no switch", FAR_CARD, .findings = "warn gpudirect",
		 "GPU 0000:03:00.0, mlx5_0:1, is beyond the processor"},
		{"the other socket", FAR_CARD, numa, "1", .findings = "warn gpudirect", "on another NUMA node"},
		{"raised", FAR_CARD, .keys = ", severity: {gpudirect: drain}", "drain gpudirect"},
		{"NCCL is told to", FAR_CARD, .keys = ", env: {NCCL_NET_GDR_LEVEL: PHB}", ""},
		{"but not so far", FAR_CARD, numa, "1", .keys = ", env: {NCCL_NET_GDR_LEVEL: PHB}",
		 "warn gpudirect"},
		{"or so far", FAR_CARD, numa, "1", .keys = ", env: {NCCL_NET_GDR_LEVEL: sys}", ""},
		{"a guest's flat tree", FAR_CARD, guest, features, .findings = ""},
		{"Grace", FAR_CARD, grace, "0x10de", .findings = ""},
		{"ACS above the card", NEAR_CARD, .acs_bridge = TO_CARD, .findings = "warn gpudirect-path",
		 "0000:02:01.0"},
		{"ACS never drains", NEAR_CARD, .acs_bridge = TO_GPU, ", severity: {gpudirect: fail}",
		 "warn gpudirect-path"},
		{"ACS off the path", NEAR_CARD, .acs_bridge = ROOT_PORT, .findings = ""},
		{"ACS in a guest", NEAR_CARD, guest, features, TO_GPU, .findings = ""},
		{"ACS under QEMU on Arm", NEAR_CARD, grace, "0x1b36", TO_GPU, .findings = ""},
		{"ACS on Grace", NEAR_CARD, grace, "0x10de", TO_GPU, .findings = ""},
		{"the GPU's IOMMU", NEAR_CARD, OF(GPU) "iommu_group/type", "DMA-FQ\n",
		 .findings = "warn gpudirect-path"},
		{"the card's", NEAR_CARD, OF(NEAR_CARD) "iommu_group/type", "DMA\n",
		 .findings = "warn gpudirect-path"},
		{"iommu=pt", NEAR_CARD, OF(GPU) "iommu_group/type", "identity\n", .findings = ""},
	};

	foreach (rows) {
		start(row->card);
		if (row->file)
			scratch_write(row->file, row->content);
		if (row->acs_bridge)
			write_config(row->acs_bridge, 0x1d, 4096);

		struct seen seen = check_node(formatted(ASKS "%s", row->keys ? row->keys : ""), true);

		expect_text(row->name, seen.findings, row->findings);
		expect_part(row->name, seen.message, row->message ? row->message : "");
	}
}

static void each_gpu_gets_its_nearest_job_port(NO_STATE)
{
	start(FAR_CARD);
	add_card(1, NEAR_CARD);
	expect_text("one GPU", check_node(ASKS, true).nearest, "mlx5_1:1");
	expect_text("storage is no job port",
		    check_node("gpudirect: true, ports: [{match: {name: mlx5_1}, use: health}, {}]", true).findings,
		    "warn gpudirect");
	add_gpu("amdgpu", SWITCH "/0000:02:02.0/0000:05:00.0", "0x120000\n");
	add_gpu("amdgpu", "pci0000:00/0000:00:08.1/0000:09:00.0", "0x030000\n");
	add_card(2, SWITCH "/0000:02:03.0/0000:06:00.0");
	expect_text("two under one switch, and no desktop graphics", check_node(ASKS, true).nearest,
		    "mlx5_1:1 mlx5_2:1");
}

static void a_port_that_is_down_is_one_fault(NO_STATE)
{
	start(NEAR_CARD);
	add_card(1, FAR_CARD);
	scratch_write("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN\n");
	expect_text("needed", check_node(ASKS, true).findings, "fail port-down mlx5_0:1");
	expect_text("spare", check_node("gpudirect: true, ports: [{count: 1}]", true).findings, "warn gpudirect");
}

static void what_can_not_be_read_is_said_and_is_no_finding(NO_STATE)
{
	start(NEAR_CARD);
	expect_text("live", check_node(ASKS, false).not_run, NULL);
	expect_part("a capture", check_node(ASKS, true).not_run, "dma-buf");
	write_config(TO_GPU, 0x1d, 64);
	expect_part("not root", check_node(ASKS, false).not_run, "ACS");
	expect_text("not root", check_node(ASKS, false).findings, "");
	unlink(scratch_path("sys/bus/pci/drivers/nvidia/0000:03:00.0"));
	expect_part("no GPU", check_node(ASKS, false).not_run, "no GPU");
	expect_text("no GPU", check_node(ASKS, false).findings, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(either_peer_memory_or_dmabuf_serves),
		TEST(a_reused_pass_opens_no_device_for_dmabuf),
		TEST(the_path_is_judged_as_the_platform_needs),
		TEST(each_gpu_gets_its_nearest_job_port),
		TEST(a_port_that_is_down_is_one_fault),
		TEST(what_can_not_be_read_is_said_and_is_no_finding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
