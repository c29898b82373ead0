/* When a node asks for its cables' ends, what it keeps, and what a prolog then knows. Switches are doubles here. */
#include "check/cables.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/ticket.h"
#include "probe/cable/lldp.h"
#include "probe/cable/mad.h"
#include "probe/cable/this_end.h"
#include "tests/doubles/live_root.h"
#include "tests/unit/support.h"

#define IB_END "PCI 0000:10:00.0, slot 4, GUID 0x0c42a10300000001, LID 17"
#define ROCE_END "interface bond0.7, PCI 0000:12:00.0, MAC 0c:42:a1:00:00:02, IP 10.20.0.7"

/* In memory that children share. */
static struct fabric {
	int mads, lldp_calls, serial_reads, own_reads;
	int switch_port;
	bool is_silent, lacks_umad, has_lldp_neighbour;
} * fabric;

/* The linker's --wrap gives these their names. */
struct state scratch_records(const char *node) __asm__("__wrap_state_of_records");
struct mad_answer fake_mad(const struct port_facts *port) __asm__("__wrap_mad_ask_neighbour");
json_object *fake_lldp(int64_t deadline_ms, struct error *error) __asm__("__wrap_lldp_ask");
void fake_serial(const char *netdev, char *serial, size_t size) __asm__("__wrap_ethtool_module_serial");
__typeof__(this_end_read) counted_read __asm__("__wrap_this_end_read"), real_read __asm__("__real_this_end_read");
uid_t as_root(void) __asm__("__wrap_geteuid");
void copy_stays_away(const struct state *state, const char *folder,
		     int64_t deadline_ms) __asm__("__wrap_copy_await_restore");
bool trusts_all(void) __asm__("__wrap_trust_is_needed");

struct state scratch_records(const char *node)
{
	return (struct state){STATE_WRITE, scratch_path("records"), node};
}

struct mad_answer fake_mad(const struct port_facts *port)
{
	struct mad_answer answer = {MAD_ANSWERED, .told = {.switch_name = "leaf", .switch_id = "0x1"}};

	(void)port;
	if (fabric->lacks_umad)
		return (struct mad_answer){MAD_NOT_SENT, .why_not = "no ib_umad"};
	fabric->mads++;
	TEXT_FORMAT(answer.told.switch_port, "%d", fabric->switch_port);
	return fabric->is_silent ? (struct mad_answer){.outcome = MAD_SILENCE} : answer;
}

json_object *fake_lldp(int64_t deadline_ms, struct error *error)
{
	(void)deadline_ms, (void)error;
	fabric->lldp_calls++;
	return lldp_parse(fabric->has_lldp_neighbour ? "{\"lldp\":[{\"interface\":[{\"name\":\"eth1\",\"chassis\":["
						       "{\"name\":[{\"value\":\"tor\"}]}]}]}]}"
						     : "{\"lldp\":[{}]}");
}

void fake_serial(const char *netdev, char *serial, size_t size)
{
	fabric->serial_reads++;
	text_format(serial, size, "SN-%s", netdev);
}

void counted_read(struct sysfs *sysfs, const struct port_rule *rule, const struct port_facts *port,
		  struct known_cable *known)
{
	fabric->own_reads++;
	real_read(sysfs, rule, port, known);
}

void copy_stays_away(const struct state *state, const char *folder, int64_t deadline_ms)
{
	(void)state, (void)folder, (void)deadline_ms;
}

uid_t as_root(void)
{
	return 0;
}

bool trusts_all(void)
{
	return false;
}

static void set(const char *device, const char *file, const char *content)
{
	scratch_write(formatted("sys/class/infiniband/%s/ports/1/%s", device, file), content);
}

static void add_device(const char *device, int bus, const char *link_layer)
{
	set(device, "link_layer", link_layer);
	set(device, "state", "4: ACTIVE");
	set(device, "counters/link_downed", "0");
	scratch_link(formatted("sys/class/infiniband/%s/device", device), formatted("../0000:%d:00.0", bus));
}

static void add_infiniband(const char *device, int bus)
{
	add_device(device, bus, "InfiniBand");
	set(device, "lid", "0x11");
	set(device, "gids/0", "fe80:0000:0000:0000:0c42:a103:0000:0001");
}

static void add_roce_on_a_vlan_on_a_bond(void)
{
	add_device("mlx5_2", 12, "Ethernet");
	set("mlx5_2", "gids/0", "0000:0000:0000:0000:0000:ffff:0a14:0007");
	set("mlx5_2", "gid_attrs/ndevs/0", "bond0.7");
	scratch_write("sys/class/net/bond0.7/address", "0c:42:a1:00:00:02");
	scratch_write("sys/class/net/bond0.7/carrier_changes", "2");
	scratch_link("sys/class/net/bond0.7/lower_bond0", "../bond0");
	scratch_link("sys/class/net/bond0/lower_eth0", "../eth0");
	scratch_link("sys/class/net/bond0/lower_eth1", "../eth1");
}

static void write_policy(const char *keys)
{
	scratch_write("policy.yaml", formatted("{version: 1, %s groups: [{ports: [{count: 1}], checks: "
					       "{boot_grace: 0s, deadline: {quick: 60s}}}]}",
					       keys));
}

static void start_node(const char *keys)
{
	scratch_empty();
	live_root = scratch_folder();
	*fabric = (struct fabric){.switch_port = 1};
	mkdir(scratch_path("run"), 0755);
	add_infiniband("mlx5_0", 10);
	scratch_write("sys/bus/pci/slots/3/address", "0000:1f:00");
	scratch_write("sys/bus/pci/slots/4/address", "0000:10:00");
	write_policy(keys);
}

static void lose(const char *path)
{
	static int count;

	assert_int_equal(rename(scratch_path(path), scratch_path(formatted("lost%d", count++))), 0);
}

static void reboot_node(void)
{
	lose("run");
	mkdir(scratch_path("run"), 0755);
}

enum run { PROLOG, HEALTH, BUSY_HEALTH };

struct shown {
	const char *ports[3], *finding, *trouble;
	bool is_current; /* of the first port */
};

static const char *described(const struct cable *cable)
{
	char text[TICKET_BYTES];

	ticket_describe(cable, text, sizeof(text));
	return formatted("%s", text);
}

static struct shown run(enum run kind)
{
	struct quick_request request = {"cn1", .state = {STATE_WRITE, scratch_path("run"), "cn1"},
					.opens_no_device = true};
	struct shown shown = {0};
	struct quick_check check;

	quick_prepare_draft(&check, scratch_path("policy.yaml"), "cn1");
	assert_non_null(check.group);
	if (kind == BUSY_HEALTH)
		cables_learn_while_busy(&check, &request);
	else
		quick_look(&check, &request);
	if (kind == HEALTH) {
		struct error trouble = cables_learn(&check, &request);

		shown.trouble = formatted("%s", trouble.text);
	}
	for (size_t i = 0; i < check.facts.port_count; i++)
		shown.ports[i] = described(&check.facts.ports[i].cable);
	shown.is_current = check.facts.port_count && check.facts.ports[0].is_switch_current;
	if (check.judgement.findings.count)
		shown.finding = described(&findings_worst(&check.judgement.findings)->cable);
	quick_free(&check);
	return shown;
}

static void only_the_health_check_asks_and_once_for_each_time_the_link_comes_up(NO_STATE)
{
	start_node("");
	expect_text("not asked for", run(HEALTH).ports[0], IB_END);
	write_policy("checks: {neighbours: true},");
	expect_text("prolog", run(PROLOG).ports[0], IB_END);
	assert_int_equal(fabric->mads, 0);
	expect_text("health", run(HEALTH).ports[0], IB_END "; switch leaf (0x1) port 1");
	run(HEALTH);
	fabric->own_reads = 0;
	expect_text("prolog after it", run(PROLOG).ports[0], IB_END "; switch leaf (0x1) port 1");
	assert_int_equal(fabric->own_reads, 0);
	assert_int_equal(fabric->mads, 1);

	fabric->switch_port = 2;
	set("mlx5_0", "counters/link_downed", "1");
	set("mlx5_0", "lid", "0x12");
	expect_part("prolog after a drop", run(PROLOG).ports[0], "LID 18; switch leaf (0x1) port 1");
	expect_part("health after a drop", run(HEALTH).ports[0], "port 2");

	fabric->switch_port = 3;
	set("mlx5_0", "state", "1: DOWN");
	set("mlx5_0", "lid", "0xffff");
	expect_part("down", run(PROLOG).finding, "LID 18; switch leaf (0x1) port 2");
	set("mlx5_0", "state", "4: ACTIVE");
	set("mlx5_0", "lid", "0x13");
	expect_part("after a drop that was seen and not counted", run(HEALTH).ports[0],
		    "LID 19; switch leaf (0x1) port 3");
	assert_int_equal(fabric->mads, 3);
}

static void a_switch_is_current_only_until_the_link_drops(NO_STATE)
{
	start_node("checks: {neighbours: true},");
	run(HEALTH);
	expect_number("learnt", run(PROLOG).is_current, true);
	fabric->switch_port = 2;
	set("mlx5_0", "counters/link_downed", "1");
	expect_number("replugged", run(PROLOG).is_current, false);
	expect_part("learnt again", run(HEALTH).ports[0], "port 2");
	expect_number("learnt again", run(PROLOG).is_current, true);
	reboot_node();
	expect_number("rebooted", run(PROLOG).is_current, false);
	set("mlx5_0", "counters/link_downed", "255");
	expect_number("the count has stopped", run(HEALTH).is_current, false);

	start_node("severity: {link-flap: ignore}, checks: {neighbours: true},");
	expect_part("its drops are not read", run(HEALTH).ports[0], "switch leaf");
	expect_number("its drops are not read", run(PROLOG).is_current, false);
}

static void one_silence_ends_it_for_every_port_until_a_reboot(NO_STATE)
{
	start_node("checks: {neighbours: true},");
	add_infiniband("mlx5_1", 11);
	fabric->lacks_umad = true;
	expect_text("nothing was sent", run(HEALTH).trouble, "mlx5_0:1 can't ask its switch: no ib_umad");
	*fabric = (struct fabric){.is_silent = true};
	expect_part("silence", run(HEALTH).trouble, "the switch of mlx5_0:1 left a MAD unanswered");
	fabric->is_silent = false;
	set("mlx5_0", "counters/link_downed", "1");
	expect_text("no finding", run(HEALTH).finding, "(none)");
	assert_int_equal(fabric->mads, 1);
	reboot_node();
	expect_part("after a reboot", run(HEALTH).ports[1], "switch leaf");
}

static void lldpd_is_asked_until_it_knows_and_for_the_interface_below(NO_STATE)
{
	start_node("");
	add_roce_on_a_vlan_on_a_bond();
	expect_text("prolog", run(PROLOG).ports[1], ROCE_END);
	assert_int_equal(fabric->lldp_calls + fabric->serial_reads, 0);
	expect_text("no frame yet", run(HEALTH).ports[1], ROCE_END "; cable serial SN-eth0");
	fabric->has_lldp_neighbour = true;
	expect_text("a frame", run(HEALTH).ports[1], ROCE_END "; switch tor; cable serial SN-eth0");
	run(HEALTH);
	assert_int_equal(fabric->lldp_calls, 2);
	assert_int_equal(fabric->serial_reads, 1);
	reboot_node();
	set("mlx5_2", "state", "1: DOWN");
	expect_text("down since the boot", run(HEALTH).ports[1], ROCE_END "; switch tor; cable serial SN-eth0");
}

static void the_map_comes_first_and_outlasts_its_own_mistakes(NO_STATE)
{
	start_node("");
	write_policy(formatted("checks: {neighbours: true}, cables: %s,", scratch_path("map.csv")));
	scratch_write("map.csv", "node,port,switch,switch_port,serial\ncn1,mlx5_0,mapped,9,S1\n");
	expect_text("prolog", run(PROLOG).ports[0], IB_END);
	expect_text("health", run(HEALTH).ports[0], IB_END "; switch mapped port 9; cable serial S1");
	scratch_write("map.csv", "node;port\n");
	expect_part("broken", run(HEALTH).trouble, "map.csv:1: found no column node");
	expect_part("kept", run(PROLOG).ports[0], "switch mapped port 9");
	set("mlx5_0", "counters/link_downed", "1");
	assert_true(run(PROLOG).is_current);
	assert_int_equal(fabric->mads, 0);
	scratch_write("map.csv", "node,port,switch,switch_port\n");
	expect_text("without its row", run(HEALTH).ports[0], IB_END "; switch leaf (0x1) port 1");
}

static void a_cable_belongs_to_the_card_and_not_to_its_name(NO_STATE)
{
	start_node("checks: {neighbours: true},");
	run(HEALTH);
	reboot_node();
	lose("sys/class/infiniband/mlx5_0");
	mkdir(scratch_path("sys/class/infiniband/none"), 0755);
	expect_text("gone since the boot", run(HEALTH).finding, IB_END "; switch leaf (0x1) port 1");
	reboot_node();
	add_infiniband("mlx5_0", 11);
	add_infiniband("mlx5_1", 10);

	struct shown shown = run(PROLOG);

	expect_text("another card under its name", shown.ports[0],
		    "PCI 0000:11:00.0, GUID 0x0c42a10300000001, LID 17");
	expect_text("the card under another name", shown.ports[1], IB_END "; switch leaf (0x1) port 1");
}

/* The copier brings back only a file that the node lacks, and would then put ours over the copy. */
static void nothing_is_written_before_the_copy_has_come_back(NO_STATE)
{
	start_node("checks: {neighbours: true},");
	run(HEALTH);
	reboot_node();
	assert_int_equal(rename(scratch_path("records"), scratch_path("copy")), 0);
	write_policy(formatted("records: {copy_to: %s},", scratch_path("not-mounted")));
	set("mlx5_0", "state", "1: DOWN");
	expect_text("without the copy", run(HEALTH).finding, "PCI 0000:10:00.0, slot 4, GUID 0x0c42a10300000001");
	assert_int_equal(rename(scratch_path("copy"), scratch_path("records")), 0);
	expect_text("with it", run(HEALTH).finding, IB_END "; switch leaf (0x1) port 1");
}

static void a_busy_node_learns_but_not_at_every_health_check(NO_STATE)
{
	start_node("checks: {neighbours: true},");
	run(BUSY_HEALTH);
	expect_part("learnt", run(PROLOG).ports[0], "switch leaf");
	fabric->own_reads = 0;
	run(BUSY_HEALTH);
	assert_int_equal(fabric->own_reads, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_the_health_check_asks_and_once_for_each_time_the_link_comes_up),
		TEST(a_switch_is_current_only_until_the_link_drops),
		TEST(one_silence_ends_it_for_every_port_until_a_reboot),
		TEST(lldpd_is_asked_until_it_knows_and_for_the_interface_below),
		TEST(the_map_comes_first_and_outlasts_its_own_mistakes),
		TEST(a_cable_belongs_to_the_card_and_not_to_its_name),
		TEST(nothing_is_written_before_the_copy_has_come_back),
		TEST(a_busy_node_learns_but_not_at_every_health_check),
	};

	fabric = mmap(NULL, sizeof(*fabric), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return fabric == MAP_FAILED ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
