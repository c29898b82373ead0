/* A RoCE host's settings, through whole checks. ARP is judged in a network namespace, on the real kernel's routes.
 */
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "probe/netlink.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"

/* By the digit that ends the interface's name. */
static struct card {
	bool has_dcb, trusts_dscp;
	uint8_t pfc;
} cards[10];

static bool hangs;

/* The linker's --wrap gives these their names. */
bool ask_real(const struct netlink_question *question) __asm__("__real_netlink_ask");
bool ask_double(const struct netlink_question *question) __asm__("__wrap_netlink_ask");

/* As dcbnl_ieee_fill nests it. The kernel is asked too, and must refuse an interface without DCB. */
bool ask_double(const struct netlink_question *question)
{
	while (hangs)
		pause();
	if (question->type != RTM_GETDCB)
		return ask_real(question);

	const char *name = question->attributes[0].data.bytes;
	const struct card *card = &cards[name[strlen(name) - 1] - '0'];
	struct entry {
		struct nlattr head;
		struct dcb_app app;
	};
	struct __attribute__((packed, aligned(4))) {
		struct nlattr ieee, pfc_head;
		struct ieee_pfc pfc;
		struct nlattr table;
		struct entry entries[2];
	} answer = {{sizeof(answer), DCB_ATTR_IEEE},
		    {sizeof(struct nlattr) + sizeof(answer.pfc), DCB_ATTR_IEEE_PFC},
		    {.pfc_cap = 8, .pfc_en = card->pfc},
		    {sizeof(struct nlattr) + sizeof(answer.entries), DCB_ATTR_IEEE_APP_TABLE},
		    {{{sizeof(struct entry), DCB_ATTR_IEEE_APP}, {IEEE_8021QAZ_APP_SEL_DGRAM, 3, 4791}},
		     {{sizeof(struct entry), DCB_ATTR_IEEE_APP},
		      {card->trusts_dscp ? IEEE_8021QAZ_APP_SEL_DSCP : IEEE_8021QAZ_APP_SEL_ETHERTYPE, 3, 26}}}};

	if (ask_real(question) || !card->has_dcb)
		return false;
	question->take(question->context, question->header.bytes, (struct netlink_data){&answer, sizeof(answer)});
	return true;
}

static void add_rail(int number, const char *netdev, const char *driver)
{
	static const char *const files[][2] = {{"state", "4: ACTIVE"},
					       {"link_layer", "Ethernet"},
					       {"gids/0", "::"},
					       {"gids/1", "::"},
					       {"gids/2", "::"},
					       {"gids/3", "::ffff:10.20.0.7"},
					       {"gid_attrs/types/3", "RoCE v2"}};
	const char *device = formatted("sys/class/infiniband/mlx5_%d", number);

	foreach (files)
		scratch_write(formatted("%s/ports/1/%s", device, (*row)[0]), (*row)[1]);
	scratch_write(formatted("%s/ports/1/gid_attrs/ndevs/3", device), netdev);
	scratch_link(formatted("%s/device/driver", device), driver);
	verbs->device_count = number + 1;
}

static void start(void)
{
	live_node_start();
	verbs_reset(IBV_LINK_LAYER_ETHERNET);
	hangs = false;
}

static struct checked check_node(const char *rule, const char *deadline)
{
	scratch_write("policy.yaml", formatted("{version: 1, checks: {deadline: {quick: %s}, max_message: 4k}, "
					       "groups: [{export: [], ports: [{%s}]}]}",
					       deadline, rule));
	return live_node_check(live_node_request());
}

static void a_rule_requires_pfc_and_the_trust_mode(NO_STATE)
{
	static const char wrong[] = "drain roce-qos mlx5_0:1", unknown[] = "unknown roce-qos mlx5_0:1";
	static const struct {
		const char *rule, *netdev, *driver;
		struct card first, second;
		const char *findings, *message;
	} rows[] = {
		{"pfc: 3, trust: dscp", "rail0", "mlx5_core", {true, true, 0x28}, {0}, "", ""},
		{"pfc: [3, 4]",
		 "rail0",
		 "mlx5_core",
		 {true, true, 0x28},
		 {0},
		 wrong,
		 "priorities 3,5 on rail0, want 3,4"},
		{"pfc: 0", "rail0", "mlx5_core", {true, true, 0}, {0}, wrong, "priorities none"},
		{"trust: dscp", "rail0", "mlx5_core", {true, false, 0}, {0}, wrong, "trusts pcp"},
		{"trust: pcp", "rail0", "mlx5_core", {true, false, 0}, {0}, "", ""},
		{"trust: pcp", "rail0", "mlx5_core", {true, true, 0}, {0}, wrong, "trusts dscp"},
		{"trust: dscp", "rail0", "bnxt_en", {true, false, 0}, {0}, unknown, "trust mode"},
		{"pfc: 3", "rail0", "mlx5_core", {0}, {0}, unknown, "PFC"},
		{"", "rail0", "mlx5_core", {0}, {0}, "", ""},
		{"pfc: 3", "vlan7", "mlx5_core", {true, true, 8}, {true, true, 8}, "", ""},
		{"pfc: 3", "vlan7", "mlx5_core", {true, true, 8}, {true, true, 0}, wrong, "on vlan7"},
		{"pfc: 3", "vlan7", "mlx5_core", {true, true, 8}, {0}, unknown, "PFC"},
	};

	foreach (rows) {
		const char *name = formatted("row %d", (int)(row - rows));

		start();
		add_rail(0, row->netdev, row->driver);
		scratch_link("sys/class/net/vlan7/lower_bond5", "../bond5");
		scratch_link("sys/class/net/bond5/lower_rail0", "../rail0");
		scratch_link("sys/class/net/bond5/lower_rail1", "../rail1");
		cards[0] = row->first;
		cards[1] = row->second;

		struct checked checked = check_node(row->rule, "60s");

		expect_text(name, checked.findings, row->findings);
		expect_part(name, checked.message, row->message);
	}
}

static void a_kernel_that_does_not_answer_drains_nothing(NO_STATE)
{
	start();
	add_rail(0, "rail0", "mlx5_core");
	add_rail(1, "rail1", "mlx5_core");
	hangs = true;
	expect_text("ARP", check_node("", "60s").findings, "");
	expect_text("PFC", check_node("match: {name: mlx5_0}, pfc: 3", "1s").findings, "unknown roce-qos mlx5_0:1");
}

static bool run(const char *script)
{
	// NOLINTNEXTLINE(cert-env33-c): fixed commands, within the test's own namespace
	return system(formatted("PATH=$PATH:/sbin:/usr/sbin; set -e; cd /proc/sys/net/ipv4/conf\n"
				"put() { echo $2 >$1; }\n%s",
				script)) == 0;
}

#define ONE_SUBNET "ip addr add 10.20.0.7/24 dev rail0; ip addr add 10.20.0.254/24 dev rail1\n"
#define BY_SOURCE "ip route add 10.20.0.0/24 dev rail1 table 9; ip rule add from 10.20.0.254 table 9\n"

static void one_rail_must_not_answer_for_another(NO_STATE)
{
	static const struct {
		const char *name, *script, *message;
	} rows[] = {
		{"the kernel's defaults", ONE_SUBNET, "rail1 answers ARP for rail0"},
		{"loose filtering", ONE_SUBNET "put all/rp_filter 2", "rail1 answers ARP for rail0"},
		{"separate subnets", "ip addr add 10.20.0.7/24 dev rail0; ip addr add 10.20.1.7/24 dev rail1", ""},
		{"routed rails", "ip addr add 10.20.0.2/31 dev rail0; ip addr add 10.20.0.4/31 dev rail1", ""},
		{"the usual advice", ONE_SUBNET "put all/arp_ignore 1; put all/arp_announce 2; put all/rp_filter 2",
		 ""},
		{"half of it", ONE_SUBNET "put all/arp_ignore 1", "rail0 announces the address of rail1"},
		{"on one rail", ONE_SUBNET "put rail1/arp_ignore 1; put all/arp_announce 2",
		 "rail0 answers ARP for rail1"},
		{"strict filtering", ONE_SUBNET "put all/rp_filter 1", "rail0 answers ARP for rail1"},
		{"silenced", ONE_SUBNET "put all/rp_filter 1; put all/arp_ignore 1", "rail1 answers no ARP"},
		{"rules by source alone", ONE_SUBNET BY_SOURCE, "rail1 answers ARP for rail0"},
		{"with strict filtering", ONE_SUBNET BY_SOURCE "put all/rp_filter 1", ""},
		{"with arp_filter", ONE_SUBNET BY_SOURCE "put all/arp_filter 1", ""},
		{"with arp_ignore", ONE_SUBNET BY_SOURCE "put all/arp_ignore 2", ""},
		{"a VRF", ONE_SUBNET, ""},
	};

	if (unshare(CLONE_NEWNET) < 0 ||
	    !run("ip link add rail0 type veth peer name rail1; "
		 "ip route add blackhole default table 8; ip rule add from 10.9.9.9 table 8"))
		skip();
	foreach (rows) {
		assert_int_equal(unshare(CLONE_NEWNET), 0);
		assert_true(run(
			formatted("for name in arp_ignore arp_announce arp_filter rp_filter; do\n"
				  "put all/$name 0; put default/$name 0; done\n"
				  "ip link add name rail0 up type veth peer name rail1; ip link set rail1 up\n%s",
				  row->script)));
		start();
		add_rail(0, "rail0", "mlx5_core");
		add_rail(1, "rail1", "mlx5_core");
		scratch_link("proc/sys", "/proc/sys");
		if (text_equal(row->name, "a VRF"))
			scratch_write("sys/class/net/rail1/master/ifindex", "99\n");

		/* With a rule to meet, a loaded machine gets the whole deadline. */
		cards[0] = cards[1] = (struct card){true, true, 8};

		struct checked checked = check_node("pfc: 3", "60s");

		expect_part(row->name, checked.message, row->message);
		expect_number(row->name, strstr(checked.findings, "warn roce-arp") != NULL,
			      row->message[0] != '\0');
	}
}

/* Both GIDs hold 10.20.0.7, so the subnets differ in their length. */
#define TWO_SUBNETS "ip addr add 10.20.0.7/24 dev rail0; ip addr add 10.20.0.7/25 dev rail1\n"

static const char *given_to_job(struct rail_reach reach)
{
	struct quick_request request = live_node_request();
	struct quick_check check;

	request.job_nodes = "cn[1-2]";
	request.skips_ucx = true;
	scratch_write("policy.yaml", "{version: 1, checks: {deadline: {quick: 60s}, max_message: 4k}, "
				     "groups: [{export: [ucx, nccl], ports: [{}]}]}");
	quick_prepare(&check, scratch_path("policy.yaml"), request.node);
	quick_run(&check, &request);
	quick_adopt_rail_reach(&check, &request.state, reach);
	quick_conclude(&check, LEVEL_QUICK);

	const char *given =
		formatted("%s%s", variables_get(&check.variables, "UCX_IB_ROCE_LOCAL_SUBNET") ? "ucx" : "",
			  variables_get(&check.variables, "NCCL_CROSS_NIC") ? "nccl" : "");

	quick_free(&check);
	return given;
}

static bool start_on_two_rails(const char *script)
{
	start();
	add_rail(0, "rail0", "mlx5_core");
	add_rail(1, "rail1", "mlx5_core");
	return unshare(CLONE_NEWNET) == 0 &&
	       run(formatted("ip link add name rail0 up type veth peer name rail1; ip link set rail1 up\n"
			     "ip link add name mgmt up type veth peer name other; ip link set other up\n"
			     "ip addr add 192.0.2.7/24 dev mgmt; ip route add default via 192.0.2.1\n%s",
			     script));
}

static void a_node_that_met_nobody_goes_by_its_routes(NO_STATE)
{
	static const char *const rows[][2] = {
		{TWO_SUBNETS, "ucx"},
		{TWO_SUBNETS "ip route add 10.20.0.200 via 10.20.0.1 dev rail0", "ucx"},
		{TWO_SUBNETS "ip route add 10.21.0.0/16 via 10.20.0.1 dev rail0", ""},
		{TWO_SUBNETS "ip route add 10.20.0.0/16 dev rail1", ""},
		{TWO_SUBNETS "ip route add default via 10.20.0.1 dev rail1 table 1000", ""},
		{TWO_SUBNETS "ip route add 10.0.0.0/8 nexthop via 192.0.2.1 nexthop via 10.20.0.1 dev rail1", ""},
		{TWO_SUBNETS "ip route add 10.0.0.0/8 nexthop via 192.0.2.1 nexthop via 192.0.2.2", "ucx"},
		{"ip addr add 10.20.0.7/24 dev rail0; ip addr add 10.20.0.7/24 dev rail1", ""},
		{"ip addr add 10.20.0.7/24 dev rail0; ip addr add 10.20.0.7/32 dev rail1", ""},
	};

	if (!start_on_two_rails(""))
		skip();
	foreach (rows) {
		assert_true(start_on_two_rails((*row)[0]));
		expect_text((*row)[0], given_to_job((struct rail_reach){0}), (*row)[1]);
	}
}

static void a_node_remembers_what_a_test_across_rails_found(NO_STATE)
{
	static const struct {
		struct rail_reach reach;
		const char *given;
	} jobs[] = {
		{{CROSSING_FAILS, false, SUBNETS_SHARED}, "ucxnccl"}, {{0}, ""},
		{{CROSSING_FAILS, true, SUBNETS_SHARED}, "ucxnccl"},  {{0}, "nccl"},
		{{CROSSING_WORKS, true, SUBNETS_SHARED}, ""},	      {{0}, ""},
	};

	if (!start_on_two_rails(TWO_SUBNETS "ip route add 10.21.0.0/16 via 10.20.0.1 dev rail0"))
		skip();
	foreach (jobs)
		expect_text(formatted("job %d", (int)(row - jobs)), given_to_job(row->reach), row->given);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_rule_requires_pfc_and_the_trust_mode),
		TEST(a_kernel_that_does_not_answer_drains_nothing),
		TEST(one_rail_must_not_answer_for_another),
		TEST(a_node_that_met_nobody_goes_by_its_routes),
		TEST(a_node_remembers_what_a_test_across_rails_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
