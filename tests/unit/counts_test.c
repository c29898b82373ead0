/*
 * How often a check asks the driver and its firmware, which no
 * emulated time shows. docs/performance.md states it.
 */
#include <dirent.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "check/collect.h"
#include "probe/traffic.h"
#include "tests/doubles/live_root.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"
#include "util/clock.h"

enum { READS_OF_MODULE_VERSIONS = 4 };
enum count { OPENS, PORT_QUERIES, VERBS_CALLS, SYSFS_READS, FIRMWARE_READS, COUNT_KINDS };

static const char *const count_names[] = {"device opens", "port queries", "verbs calls", "sysfs reads",
					  "sysfs reads that ask the firmware"};

/* In memory that children share. */
static _Atomic int *counts;

static void count_call(const char *call)
{
	counts[OPENS] += text_equal(call, "ibv_open_device");
	counts[PORT_QUERIES] += text_equal(call, "ibv_query_port");
	counts[VERBS_CALLS] += !text_equal(call, "ibv_poll_cq");
}

/* A look at a link, a folder or a file that is not there counts too. */
static void count_path(const char *path)
{
	bool queries_port = text_list_holds("state phys_state rate lid", ' ', basename(path));

	if (!text_starts(path, "sys/"))
		return;
	counts[SYSFS_READS]++;
	counts[PORT_QUERIES] += queries_port;
	counts[FIRMWARE_READS] += queries_port || strstr(path, "/counters/") || strstr(path, "/pkeys/");
}

/* The linker's --wrap gives these their names. */
// NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments
#define COUNTED(type, name, parameters, arguments)                                                                 \
	type real_##name parameters __asm__("__real_" #name);                                                      \
	type counted_##name parameters __asm__("__wrap_" #name);                                                   \
	type counted_##name parameters                                                                             \
	{                                                                                                          \
		count_path(path);                                                                                  \
		return real_##name arguments;                                                                      \
	}
// NOLINTEND(bugprone-macro-parentheses)

COUNTED(ssize_t, file_read_start, (int at, const char *path, void *buffer, size_t size), (at, path, buffer, size))
COUNTED(ssize_t, readlinkat, (int at, const char *path, char *buffer, size_t size), (at, path, buffer, size))
COUNTED(int, fstatat, (int at, const char *path, struct stat *status, int flags), (at, path, status, flags))
COUNTED(int, scandirat, (int at, const char *path, void *entries, void *filter, void *order),
	(at, path, entries, filter, order))

static void write_files(const char *folder, const char *files)
{
	for (char item[96], *content; text_next_item(&files, ',', item, sizeof(item));) {
		content = strchr(item, '=');
		*content = '\0';
		scratch_write(formatted("%s/%s", folder, item), content + 1);
	}
}

static void add_port(const char *folder, int number, uint8_t link_layer)
{
	const char *port = formatted("%s/ports/%d", folder, number);

	write_files(
		port,
		"state=4: ACTIVE,rate=200 Gb/sec (4X HDR),counters/link_downed=0,pkeys/0=0xffff,gids/0=fe80::1");
	if (link_layer == IBV_LINK_LAYER_INFINIBAND) {
		write_files(port, "link_layer=InfiniBand");
		return;
	}
	write_files(port, "link_layer=Ethernet,gids/1=fe80::1,gids/2=::ffff:10.20.0.7,gids/3=::ffff:10.20.0.7,"
			  "gid_attrs/types/0=IB/RoCE v1,gid_attrs/types/1=RoCE v2,gid_attrs/types/2=IB/RoCE v1,"
			  "gid_attrs/types/3=RoCE v2,gid_attrs/ndevs/3=eth0");
	write_files("sys/class/net/eth0", "mtu=1500,carrier_changes=2");
}

/* A ConnectX-6 in a slot of the root complex. */
static void add_device(int number, int port_count, uint8_t link_layer)
{
	const char *address = formatted("0000:1%d:00.0", number), *card = formatted("sys/devices/%s", address);
	const char *folder = formatted("sys/class/infiniband/mlx5_%d", number);

	write_files(card, formatted("current_link_speed=16.0 GT/s PCIe,max_link_speed=16.0 GT/s PCIe,"
				    "current_link_width=16,max_link_width=16,infiniband_verbs/uverbs%d/dev=",
				    number));
	scratch_link(formatted("%s/driver", card), "mlx5_core");
	scratch_link(formatted("%s/device", folder), formatted("../../../devices/%s", address));
	write_files(folder, "node_type=1: CA,board_id=MT_0000000223,hca_type=MT4123,fw_ver=20.31.1014,node_guid=1");
	write_files("sys/class/infiniband_verbs", formatted("uverbs%d/ibdev=mlx5_%d", number, number));
	for (int port = 1; port <= port_count; port++)
		add_port(folder, port, link_layer);
}

static void start_node(int device_count, int port_count, uint8_t link_layer)
{
	verbs_reset(link_layer);
	verbs->device_count = device_count;
	verbs->port_count = (uint8_t)port_count;
	verbs->on_call = count_call;
	scratch_empty();
	live_root = scratch_folder();
	for (int device = 0; device < device_count; device++)
		add_device(device, port_count, link_layer);
}

struct cost {
	int of_node[COUNT_KINDS], of_device[COUNT_KINDS], of_port[COUNT_KINDS];
};

static void expect_cost(const char *name, struct collection check, const struct cost *cost)
{
	int devices = verbs->device_count, ports = devices * verbs->port_count;
	struct node_facts facts;

	/* Keeps it apart from the last result, whose time is in whole milliseconds. */
	clock_sleep_ms(2);
	check.group = group_from("ports: [{}], checks: {reuse: 1h, max_message: 64KiB}");
	check.state = (struct state){STATE_WRITE, scratch_folder(), "cn1"};
	check.started_ms = clock_now_ms();
	check.deadline_ms = check.started_ms + AMPLE_MS;
	for (enum count kind = OPENS; kind < COUNT_KINDS; kind++)
		counts[kind] = 0;
	collect_facts(&check, &facts);
	name = formatted("%s, %d ports on %d devices", name, ports, devices);
	expect_number(name, (int64_t)facts.port_count, ports);
	for (size_t i = 0; i < facts.port_count; i++)
		expect_number(name, facts.ports[i].loopback.outcome,
			      check.opens_no_device ? PROBE_NOT_RUN : PROBE_PASSED);
	for (enum count kind = OPENS; kind < COUNT_KINDS; kind++)
		expect_number(formatted("%s: %s", name, count_names[kind]), counts[kind],
			      cost->of_node[kind] + devices * cost->of_device[kind] + ports * cost->of_port[kind]);
	free(facts.ports);
}

static void expect_costs(uint8_t link_layer, const struct cost *cold, const struct cost *reused)
{
	static const struct {
		int devices, ports;
	} rows[] = {{1, 1}, {1, 2}, {2, 1}, {4, 2}, {8, 1}};
	struct cost epilog = *reused;

	epilog.of_node[SYSFS_READS] += READS_OF_MODULE_VERSIONS;
	foreach (rows) {
		start_node(row->devices, row->ports, link_layer);
		expect_cost("cold", (struct collection){.may_reuse = true}, cold);
		expect_cost("reused", (struct collection){.may_reuse = true}, reused);
		expect_cost("epilog", (struct collection){.opens_no_device = true, .reads_all_versions = true},
			    &epilog);
	}
}

static void infiniband_costs_the_same_for_each_device_and_port(NO_STATE)
{
	expect_costs(IBV_LINK_LAYER_INFINIBAND, &(struct cost){{0, 0, 0, 6, 0}, {1, 0, 4, 18, 0}, {0, 3, 30, 6, 4}},
		     &(struct cost){{0, 0, 0, 6, 0}, {0, 0, 0, 18, 0}, {0, 2, 0, 6, 4}});
}

static void roce_costs_the_same_for_each_device_and_port(NO_STATE)
{
	expect_costs(IBV_LINK_LAYER_ETHERNET, &(struct cost){{0, 0, 0, 6, 0}, {1, 0, 4, 18, 0}, {0, 3, 30, 16, 2}},
		     &(struct cost){{0, 0, 0, 6, 0}, {0, 0, 0, 18, 0}, {0, 2, 0, 16, 2}});
}

static void a_sample_asks_the_firmware_five_times_for_each_port(NO_STATE)
{
	struct port_facts port = healthy_port("mlx5_0", 1);
	struct traffic_sample all = {0};
	struct port_sample sample = {0};
	struct sysfs sysfs;

	start_node(1, 1, IBV_LINK_LAYER_INFINIBAND);
	write_files("sys/class/infiniband/mlx5_0/ports/1/counters",
		    "port_xmit_data=0,symbol_error=0,link_error_recovery=0,port_rcv_errors=0,port_xmit_discards=0");
	write_files("sys/class/net/ib0", "type=32,statistics/tx_bytes=0,statistics/rx_bytes=0");
	assert_true(sysfs_open(&sysfs, scratch_folder()));
	counts[SYSFS_READS] = counts[FIRMWARE_READS] = 0;
	traffic_read_port(&sysfs, &port, &sample);
	assert_int_equal(counts[SYSFS_READS], 5);
	traffic_read_interfaces(&sysfs, &all);
	assert_int_equal(counts[SYSFS_READS], 5 + 1 + 4);
	assert_int_equal(counts[FIRMWARE_READS], 5);
	sysfs_close(&sysfs);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(infiniband_costs_the_same_for_each_device_and_port),
		TEST(a_sample_asks_the_firmware_five_times_for_each_port),
		TEST(roce_costs_the_same_for_each_device_and_port),
	};

	counts = mmap(NULL, COUNT_KINDS * sizeof(*counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	return counts == MAP_FAILED ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
