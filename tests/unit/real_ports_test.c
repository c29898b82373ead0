/* Sound ports that look faulty, and faulty ones that look sound, as the drivers show them. */
#include <unistd.h>

#include "policy/pairs/pair_test.h"
#include "tests/doubles/live_root.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"

#define CLASS "sys/class/infiniband/"
#define IPV4 "gids/1=::ffff:10.0.0.1,gid_attrs/types/1=RoCE v2"
#define ACTIVE "state=4: ACTIVE,gids/0=fe80::1,"
#define ETHERNET ACTIVE "link_layer=Ethernet,gid_attrs/ndevs/0=eth0,gid_attrs/ndevs/1=eth0,"
#define INFINIBAND ACTIVE "link_layer=InfiniBand,"

static void write_files(const char *folder, const char *files)
{
	for (char item[96]; text_next_item(&files, ',', item, sizeof(item));) {
		char *content = item;
		const char *name = strsep(&content, "=");

		if (content)
			scratch_write(formatted("%s/%s", folder, name), content);
	}
}

static void add_port(const char *device, int number, const char *files)
{
	write_files(formatted(CLASS "%s/ports/%d", device, number), files);
}

static void add_card(const char *device, int bus, const char *files)
{
	const char *card = formatted("devices/0000:%02d:00.0", bus);

	if (access(scratch_path(formatted("sys/%s/vendor", card)), F_OK) < 0)
		scratch_link(formatted("sys/%s/driver", card), "mlx5_core");
	scratch_write(formatted("sys/%s/vendor", card), "0x15b3");
	scratch_link(formatted(CLASS "%s/device", device), formatted("../../../%s", card));
	add_port(device, 1, files);
}

static void start(void)
{
	scratch_empty();
	live_root = scratch_folder();
}

static void use_rules(const char *rules)
{
	scratch_write("policy.yaml",
		      formatted("{version: 1, checks: {reuse: 0s, deadline: {quick: 60s}}, groups: [{export: nccl, "
				"ports: [%s]}]}",
				rules));
}

/* As a capture, so that no device is opened. */
static struct checked under(const char *rules)
{
	use_rules(rules);
	return live_node_check((struct quick_request){.node = "cn1", .sysroot = scratch_folder()});
}

static void expect_given(const char *row, struct checked checked, const char *findings, const char *ports)
{
	expect_text(row, checked.findings, findings);
	expect_part(row, checked.settings, formatted(" NCCL_IB_HCA==%s ", ports));
}

static void the_planes_of_a_card_are_no_ports(NO_STATE)
{
	static const char *const names[] = {"smi1", "renamed0"};

	foreach (names) {
		start();
		add_card("mlx5_0", 10, INFINIBAND "rate=800 Gb/sec (4X XDR)");
		add_card(*row, 10, "");
		for (int plane = 1; plane <= 4; plane++)
			add_port(*row, plane, INFINIBAND "rate=200 Gb/sec (1X XDR)");
		if (row != names)
			scratch_write("sys/class/infiniband_verbs/uverbs0/ibdev", "mlx5_0");
		expect_given(*row, under("{match: {link_layer: infiniband}, rate: 800}"), "", "mlx5_0:1");
		expect_given(*row, under("{match: {pci: '0000:10:00.0'}}"), "", "mlx5_0:1");
	}
}

static void a_card_without_its_uverbs_device_is_still_a_port(NO_STATE)
{
	start();
	add_card("mlx5_0", 10, INFINIBAND);
	add_card("mlx5_1", 11, "link_layer=InfiniBand,state=1: DOWN");
	scratch_write("sys/class/infiniband_verbs/uverbs0/ibdev", "mlx5_0");
	assert_string_equal(under("{}").findings, "fail port-down mlx5_1:1");
}

static void a_guest_knows_the_functions_for_nvswitches_by_their_board(NO_STATE)
{
	static const char *const boards[] = {"MT_0000001121", "NVD0000000079"};

	foreach (boards) {
		start();
		add_card("mlx5_0", 10, INFINIBAND);
		scratch_write(CLASS "mlx5_0/board_id", *row);
		add_card("mlx5_1", 11, ETHERNET IPV4);
		expect_given(*row, under("{}"), "", "mlx5_1:1");
	}
}

static void a_port_without_a_gid_table_is_never_given_to_jobs(NO_STATE)
{
	start();
	add_card("mlx5_0", 10, ETHERNET IPV4);
	add_card("roce_r1", 11, "link_layer=Ethernet,state=1: DOWN");
	add_port("roce_r1", 3, "link_layer=Ethernet,state=4: ACTIVE");
	expect_given("any", under("{}"), "", "mlx5_0:1");
	expect_given("named", under("{match: {name: '*', port: 3}}, {}"), "fail gid roce_r1:3", "mlx5_0:1");
}

static void on_ethernet_the_interface_decides_a_rate_that_falls_short(NO_STATE)
{
	static const struct {
		const char *name, *rate, *speed, *rule, *findings;
	} rows[] = {
		{"a mode that the kernel lacks", "40 Gb/sec (4X QDR)", "400000", "rate: 400", ""},
		{"and no speed", "40 Gb/sec (4X QDR)", "-1", "rate: 400", "unknown port-rate mlx5_0:1"},
		{"truly 40", "40 Gb/sec (4X QDR)", "40000", "rate: 100", "fail port-rate mlx5_0:1"},
		{"a whole bond", "100 Gb/sec (4X EDR)", "200000", "rate: 200", ""},
		{"by one member's rate", "100 Gb/sec (4X EDR)", "200000", "rate: 100", ""},
		{"half a bond", "100 Gb/sec (4X EDR)", "100000", "rate: 200", "fail port-rate mlx5_0:1"},
		{"its first member down", "40 Gb/sec (4X QDR)", "100000", "rate: 100", ""},
		{"another cable", "100 Gb/sec (2X HDR)", "100000", "width: 4x", "unknown port-width mlx5_0:1"},
	};

	foreach (rows) {
		start();
		add_card("mlx5_0", 10, formatted(ETHERNET IPV4 ",rate=%s", row->rate));
		scratch_write("sys/class/net/eth0/speed", row->speed);
		expect_text(row->name, under(formatted("{%s}", row->rule)).findings, row->findings);
	}
}

static void sdr_proves_nothing_on_a_card_that_is_faster_than_the_kernel_knows(NO_STATE)
{
	static const char *const rows[][2] = {{"MT4131", "unknown"}, {"MT4129", "fail"}};

	foreach (rows) {
		start();
		add_card("mlx5_0", 10, INFINIBAND "rate=10 Gb/sec (4X SDR)");
		scratch_write(CLASS "mlx5_0/hca_type", (*row)[0]);
		expect_text((*row)[0], under("{rate: 400}").findings,
			    formatted("%s port-rate mlx5_0:1", (*row)[1]));
	}
}

static void a_rail_that_lost_its_address_is_kept_from_jobs(NO_STATE)
{
	start();
	add_card("mlx5_0", 10, ETHERNET);
	add_card("mlx5_1", 11, ETHERNET IPV4);
	expect_given("needed", under("{}"), "warn gid mlx5_0:1", "mlx5_1:1");
	expect_given("a spare", under("{count: 1}"), "", "mlx5_1:1");
	expect_given("by its subnet", under("{subnet: 0.0.0.0/0}"), "fail gid mlx5_0:1", "mlx5_1:1");
	add_card("mlx5_2", 12, ETHERNET);
	expect_given("most have none", under("{}"), "", "mlx5_0:1,mlx5_1:1,mlx5_2:1");
}

static void an_unreadable_link_layer_hides_only_what_depends_on_it(NO_STATE)
{
	static const char *const rows[][2] = {
		{"{match: {link_layer: infiniband}}", "fail port-down mlx5_1:1; unknown internal"},
		{"{count: 1}", "unknown internal"},
		{"{count: 2}", "fail port-down mlx5_1:1; unknown internal"},
		{"{count: 3}", "fail port-down mlx5_1:1; fail port-missing; unknown internal"},
		{"{match: {link_layer: ethernet}}", "unknown internal"},
	};

	start();
	add_card("mlx5_0", 10, ACTIVE);
	add_card("mlx5_1", 11, "link_layer=InfiniBand,state=1: DOWN");
	foreach (rows)
		expect_text((*row)[0], under((*row)[0]).findings, (*row)[1]);
}

static void start_live_roce(const char *rule)
{
	start();
	verbs_reset(IBV_LINK_LAYER_ETHERNET);
	verbs->gids[1] = verbs->gids[3];
	add_card("mlx5_0", 10, ETHERNET IPV4 ",rate=100 Gb/sec (4X EDR)");
	use_rules(rule);
}

static const char *job_after(const char *carrier_changes, const char *physical_drops)
{
	scratch_write("sys/class/net/eth0/carrier_changes", carrier_changes);
	if (physical_drops)
		scratch_write("ethtool/eth0/link_down_events_phy", physical_drops);
	return live_node_check(live_node_request()).findings;
}

static void tuning_an_interface_is_no_flap_but_a_dropping_link_is(NO_STATE)
{
	start_live_roce("{}");
	expect_text("first", job_after("2", "5"), "");
	expect_text("tuned ten times", job_after("22", "5"), "");
	expect_text("the firmware is not asked while the carrier stands", job_after("22", "50"), "");
	expect_text("dropped", job_after("30", "9"), "fail link-flap mlx5_0:1");

	start_live_roce("{}");
	job_after("2", NULL);
	expect_text("without the physical count", job_after("22", NULL), "warn link-flap mlx5_0:1");
}

static struct rail only_rail(void)
{
	struct quick_request request = live_node_request();
	struct rail rails[MOST_RAILS];
	struct quick_check check;

	quick_prepare(&check, scratch_path("policy.yaml"), request.node);
	quick_run(&check, &request);

	struct export_inputs inputs = quick_inputs(&check);

	TEXT_COPY(check.facts.ports->cable.switch_name, "leaf");
	check.facts.ports->is_switch_current = true;
	rails_of_node(&inputs, &check.variables, rails);
	expect_text("a current switch", rails->switch_name, "leaf");
	check.facts.ports->is_switch_current = false;
	assert_int_equal(rails_of_node(&inputs, &check.variables, rails), 1);
	expect_text("one that may be stale", rails->switch_name, "");
	quick_free(&check);
	return rails[0];
}

static void only_a_vrf_excuses_the_loopback_and_its_rail_is_still_tested_between_nodes(NO_STATE)
{
	static const char *const rows[][2] = {{"bridge", "fail verbs-transfer mlx5_0:1"}, {"vrf", ""}};

	foreach (rows) {
		start_live_roce("{}");
		verbs->trouble = (struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_SEND, 1, 1000};
		scratch_link("sys/class/net/eth0/master", "../red");
		scratch_write("ethtool/red/driver", (*row)[0]);
		expect_text((*row)[0], live_node_check(live_node_request()).findings, (*row)[1]);
	}
	assert_string_equal(only_rail().label, "mlx5_0:1");
}

static void one_connection_is_held_to_the_rate_of_one_member_of_a_bond(NO_STATE)
{
	start_live_roce("{rate: 200, bandwidth: 80%}");
	scratch_write("sys/class/net/eth0/speed", "200000");
	assert_int_equal(only_rail().least_kbps, 80000000);
}

static void memory_is_registered_with_relaxed_ordering(NO_STATE)
{
	start_live_roce("{}");
	assert_string_equal(live_node_check(live_node_request()).findings, "");
	assert_true(verbs->last_access & IBV_ACCESS_RELAXED_ORDERING);
}

static void cure_at_the_second_open(const char *call)
{
	if (text_equal(call, "ibv_open_device") && verbs->opens == 1)
		verbs->trouble.times = 0;
}

static void a_port_that_loops_back_only_beside_a_second_context_passes(NO_STATE)
{
	start_live_roce("{}");
	verbs->trouble = (struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_SEND, 1, 1000};
	verbs->on_call = cure_at_the_second_open;
	assert_string_equal(live_node_check(live_node_request()).findings, "");
}

static void firmware_that_is_newer_than_the_rule_has_its_own_remedy(NO_STATE)
{
	static const struct {
		const char *rule;
		bool is_newer;
	} rows[] = {
		{"20.31.1014", true},		{"'20.31.*'", true},  {"'>=20.30, <20.35'", true},
		{"[20.31.1014, 28.41]", true},	{"'>=20.36'", false}, {"'!=20.35'", false},
		{"[20.31.1014, 20.40]", false}, {"'20.4*'", false},
	};

	start();
	add_card("mlx5_0", 10, INFINIBAND);
	scratch_write(CLASS "mlx5_0/fw_ver", "20.35.1012");
	foreach (rows) {
		struct checked checked = under(formatted("{firmware: %s}", row->rule));
		struct finding finding = {.code = CODE_FIRMWARE, .severity = SEVERITY_DRAIN};

		TEXT_COPY(finding.message, checked.message);
		expect_text(row->rule, checked.findings, "drain firmware mlx5_0:1");
		expect_part(row->rule, finding_remedy(&finding),
			    row->is_newer ? "take newer versions" : "Update the card");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_planes_of_a_card_are_no_ports),
		TEST(a_card_without_its_uverbs_device_is_still_a_port),
		TEST(a_guest_knows_the_functions_for_nvswitches_by_their_board),
		TEST(a_port_without_a_gid_table_is_never_given_to_jobs),
		TEST(on_ethernet_the_interface_decides_a_rate_that_falls_short),
		TEST(sdr_proves_nothing_on_a_card_that_is_faster_than_the_kernel_knows),
		TEST(a_rail_that_lost_its_address_is_kept_from_jobs),
		TEST(an_unreadable_link_layer_hides_only_what_depends_on_it),
		TEST(tuning_an_interface_is_no_flap_but_a_dropping_link_is),
		TEST(only_a_vrf_excuses_the_loopback_and_its_rail_is_still_tested_between_nodes),
		TEST(one_connection_is_held_to_the_rate_of_one_member_of_a_bond),
		TEST(memory_is_registered_with_relaxed_ordering),
		TEST(a_port_that_loops_back_only_beside_a_second_context_passes),
		TEST(firmware_that_is_newer_than_the_rule_has_its_own_remedy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
