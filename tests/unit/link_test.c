/* A port's state and addresses, in every spelling that kernels use. */
#include "probe/link.h"
#include "tests/unit/support.h"

#define PORT "sys/class/infiniband/mlx5_0/ports/1/"
#define EMPTY_GID "0000:0000:0000:0000:0000:0000:0000:0000"
#define LINK_LOCAL "fe80:0000:0000:0000:0c42:a103:0000:0001"
#define ROUTABLE "fd00:0000:0000:0000:0000:0000:0000:0007"
#define IN_10_20 "0000:0000:0000:0000:0000:ffff:0a14:0007"
#define IN_10_30 "0000:0000:0000:0000:0000:ffff:0a1e:0007"

static void start_active(void)
{
	scratch_empty();
	scratch_write(PORT "state", "4: ACTIVE\n");
}

static struct link_facts link_under(const char *rule, enum link_layer link_layer)
{
	struct port_facts port = {.device.name = "mlx5_0", .number = 1, .link_layer = link_layer};
	struct sysfs sysfs;

	assert_true(sysfs_open(&sysfs, scratch_folder()));
	link_read(&sysfs, group_from(formatted("ports: [{%s}]", rule))->rules.items, &port);
	sysfs_close(&sysfs);
	return port.link;
}

static void reads_every_rate(NO_STATE)
{
	static const struct {
		const char *text;
		int mbps, lanes;
	} rows[] = {
		{"10 Gb/sec (4X)\n", 10000, 4},
		{"2.5 Gb/sec (1X)\n", 2500, 1},
		{"10 Gb/sec (4X SDR)\n", 10000, 4},
		{"2.5 Gb/sec (1X SDR)\n", 2500, 1},
		{"20 Gb/sec (4X DDR)\n", 20000, 4},
		{"40 Gb/sec (4X QDR)\n", 40000, 4},
		{"10 Gb/sec (1X QDR)\n", 10000, 1},
		{"120 Gb/sec (12X QDR)\n", 120000, 12},
		{"40 Gb/sec (4X FDR10)\n", 40000, 4},
		{"10 Gb/sec (1X FDR10)\n", 10000, 1},
		{"56 Gb/sec (4X FDR)\n", 56000, 4},
		{"100 Gb/sec (4X EDR)\n", 100000, 4},
		{"25 Gb/sec (1X EDR)\n", 25000, 1},
		{"50 Gb/sec (2X EDR)\n", 50000, 2},
		{"200 Gb/sec (4X HDR)\n", 200000, 4},
		{"100 Gb/sec (2X HDR)\n", 100000, 2},
		{"50 Gb/sec (1X HDR)\n", 50000, 1},
		{"400 Gb/sec (8X HDR)\n", 400000, 8},
		{"400 Gb/sec (4X NDR)", 400000, 4},
		{"200 Gb/sec (2X NDR)", 200000, 2},
		{"100 Gb/sec (1X NDR)\n", 100000, 1},
		{"800 Gb/sec (8X NDR)\n", 800000, 8},
		{"800 Gb/sec (4X XDR)\n", 800000, 4},
		{"100 Gb/sec\n", 100000, NOT_KNOWN},
		{"", NOT_KNOWN, NOT_KNOWN},
		{"nan Gb/sec (4X)", NOT_KNOWN, NOT_KNOWN},
		{"1e99 Gb/sec (4X)", NOT_KNOWN, NOT_KNOWN},
	};

	start_active();
	foreach (rows) {
		scratch_write(PORT "rate", row->text);

		struct link_facts link = link_under("", LINK_LAYER_INFINIBAND);

		expect_number(row->text, link.rate_mbps, row->mbps);
		expect_number(row->text, link.lanes, row->lanes);
	}
}

static void reads_every_state_and_no_rate_of_a_port_that_is_down(NO_STATE)
{
	static const char *const rows[][3] = {
		{"0: NOP\n", "1: Sleep\n", "Nop/Sleep -1"},
		{"1: DOWN\n", "2: Polling\n", "Down/Polling -1"},
		{"1: DOWN", "3: Disabled", "Down/Disabled -1"},
		{"1: DOWN\n", "4: PortConfigurationTraining\n", "Down/PortConfigurationTraining -1"},
		{"1: DOWN\n", "7: Phy Test\n", "Down/Phy Test -1"},
		{"1: DOWN\n", "9: <unknown>\n", "Down/<unknown> -1"},
		{"2: INIT\n", "5: LinkUp\n", "Init/LinkUp -1"},
		{"3: ARMED\n", "6: LinkErrorRecovery\n", "Armed/LinkErrorRecovery -1"},
		{"4: ACTIVE\n", "4: ACTIVE\n", "Active/ 10000"},
		{"5: ACTIVE_DEFER\n", "5: LinkUp\n", "ActiveDefer/ 10000"},
		{"17: UNKNOWN\n", "", "Unknown/ -1"},
		{"4294967300: UNKNOWN\n", "", "Unknown/ -1"},
		{"", "", "Unknown/ -1"},
	};

	scratch_write(PORT "rate", "10 Gb/sec (4X SDR)\n");
	foreach (rows) {
		scratch_write(PORT "state", (*row)[0]);
		scratch_write(PORT "phys_state", (*row)[1]);

		struct link_facts link = link_under("", LINK_LAYER_INFINIBAND);

		expect_text((*row)[0],
			    formatted("%s/%s %d", port_state_name(link.state), link.physical_state, link.rate_mbps),
			    (*row)[2]);
	}
}

/* As the kernel lays them out: each address as RoCE v1, then as v2. */
static void write_gids(const char *const *addresses)
{
	for (int slot = 0; addresses[slot / 2]; slot++) {
		scratch_write(formatted(PORT "gids/%d", slot), addresses[slot / 2]);
		if (!text_equal(addresses[slot / 2], EMPTY_GID))
			scratch_write(formatted(PORT "gid_attrs/types/%d", slot),
				      slot % 2 ? "RoCE v2\n" : "IB/RoCE v1\n");
	}
}

static void chooses_the_gid_that_ucx_would(NO_STATE)
{
	static const struct {
		const char *rule, *addresses[5];
		int index;
	} rows[] = {
		{"", {LINK_LOCAL, IN_10_20}, 3},
		{"", {LINK_LOCAL, ROUTABLE, IN_10_20, IN_10_30}, 5},
		{"", {LINK_LOCAL, ROUTABLE}, 3},
		{"", {LINK_LOCAL, EMPTY_GID}, 1},
		{"", {LINK_LOCAL, EMPTY_GID, IN_10_20}, 5},
		{"", {EMPTY_GID, "fe80:0000:0000:0000:0000:0000:0000:0000"}, NOT_KNOWN},
		{"subnet: 10.30.0.0/16", {LINK_LOCAL, IN_10_20, IN_10_30}, 5},
		{"subnet: 10.24.0.0/13", {IN_10_20, IN_10_30}, 3},
		{"subnet: 'fd00::/64'", {IN_10_20, ROUTABLE}, 3},
		{"subnet: 10.40.0.0/16", {LINK_LOCAL, IN_10_20}, NOT_KNOWN},
	};

	foreach (rows) {
		start_active();
		write_gids(row->addresses);

		struct gid_facts gid = link_under(row->rule, LINK_LAYER_ETHERNET).gid;

		expect_number(formatted("row %td", row - rows), gid.index, row->index);
		assert_true(gid.table_known);
	}
}

static void a_gid_that_verbs_cannot_address_is_not_chosen(NO_STATE)
{
	start_active();
	for (int slot = 0; slot <= UINT8_MAX + 1; slot++)
		scratch_write(formatted(PORT "gids/%d", slot), slot <= UINT8_MAX ? LINK_LOCAL : IN_10_20);
	assert_int_equal(link_under("", LINK_LAYER_ETHERNET).gid.index, 0);
}

static void a_table_that_is_absent_is_not_an_empty_one(NO_STATE)
{
	start_active();
	assert_false(link_under("", LINK_LAYER_ETHERNET).gid.table_known);
	assert_false(link_under("pkey: 0x8001", LINK_LAYER_INFINIBAND).pkey.table_known);
}

/* A folder in a file's place fails the read, as the kernel does with EINVAL. */
static void a_slot_that_fails_to_read_is_skipped_or_leaves_doubt(NO_STATE)
{
	start_active();
	scratch_path(PORT "gids/0/");
	scratch_write(PORT "gids/1", IN_10_20);
	assert_int_equal(link_under("", LINK_LAYER_ETHERNET).gid.index, 1);
	scratch_write(PORT "pkeys/0", "0xffff\n");
	scratch_path(PORT "pkeys/1/");
	assert_false(link_under("pkey: 0x8001", LINK_LAYER_INFINIBAND).pkey.table_known);
}

static void chooses_a_pkey_by_value_and_a_full_member_first(NO_STATE)
{
	static const struct {
		const char *rule;
		int index;
	} rows[] = {{"", 3},
		    {"pkey: 0x800b", 3},
		    {"pkey: 0x000b", 3},
		    {"pkey: 0xffff", 0},
		    {"pkey: 0x8002", 127},
		    {"pkey: 0x8001", NOT_KNOWN}};
	static const unsigned table[128] = {0x7fff, 0x000b, 0x8000, 0x800b, [127] = 0x8002};

	start_active();
	for (size_t slot = 0; slot < COUNT_OF(table); slot++)
		scratch_write(formatted(PORT "pkeys/%zu", slot), formatted("0x%04x\n", table[slot]));
	foreach (rows)
		expect_number(row->rule, link_under(row->rule, LINK_LAYER_INFINIBAND).pkey.index, row->index);
}

static void the_mtu_of_roce_follows_its_interface(NO_STATE)
{
	static const struct {
		const char *frame;
		int path;
	} rows[] = {{"1500", 1024}, {"4096", 2048}, {"4200", 4096}, {"9000", 4096}, {"", NOT_KNOWN}};

	start_active();
	write_gids((const char *[]){IN_10_20, NULL});
	scratch_write(PORT "gid_attrs/ndevs/1", "bond0\n");
	foreach (rows) {
		scratch_write("sys/class/net/bond0/mtu", row->frame);
		expect_number(row->frame, link_under("", LINK_LAYER_ETHERNET).mtu_bytes, row->path);
	}
}

static void finds_the_ipoib_interface_by_the_ports_guid(NO_STATE)
{
	static const struct {
		const char *guid_end, *operstate;
		enum ipoib_state state;
	} rows[] = {{"01", "up", IPOIB_READY}, {"01", "down", IPOIB_DOWN}, {"02", "up", IPOIB_ABSENT}};

	start_active();
	scratch_write(PORT "gids/0", LINK_LOCAL);
	assert_int_equal(link_under("ipoib: true", LINK_LAYER_INFINIBAND).ipoib, IPOIB_UNKNOWN);
	foreach (rows) {
		scratch_write(
			"sys/class/net/ib0/address",
			formatted("80:00:00:48:fe:80:00:00:00:00:00:00:0c:42:a1:03:00:00:00:%s\n", row->guid_end));
		scratch_write("sys/class/net/ib0/operstate", row->operstate);
		expect_number(row->operstate, link_under("ipoib: true", LINK_LAYER_INFINIBAND).ipoib, row->state);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(reads_every_rate),
		TEST(reads_every_state_and_no_rate_of_a_port_that_is_down),
		TEST(chooses_the_gid_that_ucx_would),
		TEST(a_gid_that_verbs_cannot_address_is_not_chosen),
		TEST(a_table_that_is_absent_is_not_an_empty_one),
		TEST(a_slot_that_fails_to_read_is_skipped_or_leaves_doubt),
		TEST(chooses_a_pkey_by_value_and_a_full_member_first),
		TEST(the_mtu_of_roce_follows_its_interface),
		TEST(finds_the_ipoib_interface_by_the_ports_guid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
