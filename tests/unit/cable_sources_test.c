/* What names a cable's ends: the site's map, lldpcli, a module's memory; and what is made of the names. */
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "policy/ticket.h"
#include "probe/cable/lldp.h"
#include "probe/cable/map.h"
#include "probe/ethtool.h"
#include "tests/unit/support.h"
#include "util/clock.h"

#define HEADER "node,port,switch,switch_port\n"

static const char *switch_end(const struct cable *cable)
{
	char text[TICKET_BYTES];

	ticket_switch_end(cable, text, sizeof(text));
	return formatted("%s", text);
}

static const char *by_map(const char *text)
{
	static const struct known_cable port = {"mlx5_0:1", .cable.interface = "bond0.7",
						.lower_interfaces = "eth0,eth1"};
	static struct cable_map map;

	if (!cable_map_parse("map", text, strlen(text), "Cn7", &map))
		return formatted("%s", map.error.text);
	return cable_map_find(&map, &port) ? switch_end(cable_map_find(&map, &port)) : "none";
}

static void a_map_reads_the_same_however_it_was_saved(NO_STATE)
{
	static const char *const rows[] = {
		HEADER "cn7,mlx5_0:1,leaf,12\n",
		"\xef\xbb\xbf"
		"node,port,switch,switch_port\r\ncn7,mlx5_0:1,leaf,12\r\n",
		"node,port,switch,switch_port\rcn7,mlx5_0:1,leaf,12",
		"\n# rack 3\n,,,\nSwitch Port, Rack ,NODE,Switch,Port,,\n\n \"12\" ,3,CN7,leaf\xc2\xa0, MLX5_0:1 "
		",,\n,,,,,,\n",
		HEADER "cn70,mlx5_0:1,other,1\ncn7,mlx5_0:2,other,2\n\"io1,cn[5-9]\",mlx5_0,leaf,12\n",
		HEADER
		"cn7,,other,1\ncn7,mlx5_0,other,2\ncn7,eth0,other,3\ncn7,bond0.7,other,4\ncn7,mlx5_0:1,leaf,12\n",
		HEADER "cn7,,other,1\ncn7,eth0,leaf,12\ncn7,eth0,leaf,12\ncn7,mlx5_0:1,,\n",
		HEADER "cn[1-9],,leaf,12\n",
		"# 19\" rack B, \"top\r\nnode,port,switch,switch_port,note\r\n # ,\"\r\ncn1,,a,1,3\" "
		"patch\r\ncn7,,leaf,12,5\" patch",
		"node,port,switch,switch_port,note\ncn1,,a,1,\"two\n# lines\"\ncn7,,leaf,12,\"5\"\" patch\"\n",
	};

	foreach (rows)
		expect_text(*row, by_map(*row), "leaf port 12");
	expect_text("another node's", by_map(HEADER "cn8,,leaf,12\n"), "none");
	expect_text("text", by_map(HEADER "cn7,,\"a,\"\"b\"\"\t\033[2J\",=1+1\n"), "a,\"b\"??[2J port =1+1");
}

static void a_map_that_is_wrong_says_where(NO_STATE)
{
	static const struct {
		const char *text, *message;
	} rows[] = {
		{"", "there is no header"},
		{"node;port;switch;switch_port\n",
		 "map:1: found no column node; the first row must be the header, with commas"},
		{"\ncn7,mlx5_0,leaf,12\n", "map:2: found no column node"},
		{"node,port,switch,Switch,switch_port\n", "map:1: the column switch is there twice"},
		{HEADER "cn1,,a,1\r\ncn[1,2],,a,1\r\n",
		 "map:3: the row has 5 cells and the header 4; put quotes around"},
		{HEADER "cn1,mlx5_0,leaf\n", "map:2: the row ends before its switch_port"},
		{HEADER ",mlx5_1,leaf,2\n", "map:2: the row names no node"},
		{HEADER "cn[1-,,a,1\n", "map:2: 'cn[1-' is no Slurm host list"},
		{HEADER "cn1,,a,\"1\" up\ncn7,,a,2\ncn8,,a,3\"\n",
		 "map:4: a cell ends here that has both a quote and a line's end"},
		{HEADER "cn1,,a,\"1\n", "the file ends inside quotes"},
		{HEADER "cn7,mlx5_0,a,1\ncn[7-8],MLX5_0,a,2\n",
		 "map:3: line 2 gives this port of cn7 another switch or port"},
	};
	static struct cable_map map;
	char many[4096] = HEADER;

	foreach (rows)
		expect_part(row->text, by_map(row->text), row->message);
	expect_text("long", by_map(formatted(HEADER "cn1,,%080d,1\n", 0)),
		    "map:2: a switch is limited to 79 bytes");
	for (int i = 0; i <= MAP_MOST_ROWS_OF_NODE; i++)
		TEXT_APPEND(many, "cn7,p%d,a,1\n", i);
	expect_text("many", by_map(many), "map:130: a node is limited to 128 rows");
	assert_false(cable_map_parse("map",
				     "\xff\xfe"
				     "n\0o\0",
				     6, "cn7", &map));
	expect_part("UTF-16", map.error.text, "save it as CSV in UTF-8");
}

#define NEIGHBOUR(interface, name, kind, id_type)                                                                  \
	"{\"name\":\"" interface "\",\"chassis\":[{\"id\":[{\"type\":\"mac\",\"value\":\"02:01\"}],\"name\":[{"    \
	"\"value\":\"" name "\"}],\"capability\":[{\"type\":\"Router\",\"enabled\":false},{\"type\":\"" kind       \
	"\",\"enabled\":true}]}],"                                                                                 \
	"\"port\":[{\"id\":[{\"type\":\"" id_type "\",\"value\":\"its-id\"}],\"descr\":[{\"value\":\"swp3\"}]}]}"

static void the_switch_is_told_from_other_neighbours(NO_STATE)
{
	static const struct {
		const char *neighbours, *wanted;
	} rows[] = {
		{NEIGHBOUR("eth0", "leaf", "Bridge", "ifname"), "leaf (02:01) port its-id"},
		{NEIGHBOUR("eth0", "peer", "Station", "mac"), "peer (02:01) port swp3"},
		{NEIGHBOUR("eth1", "b", "Bridge", "mac") "," NEIGHBOUR("eth0", "a", "Bridge", "mac"),
		 "a (02:01) port swp3"},
		{NEIGHBOUR("eth00", "a", "Bridge", "mac") "," NEIGHBOUR("eth1", "b", "Bridge", "mac"),
		 "b (02:01) port swp3"},
		{NEIGHBOUR("eth0", "host", "Station", "mac") "," NEIGHBOUR("eth0", "a", "Bridge", "mac"),
		 "a (02:01) port swp3"},
		{NEIGHBOUR("eth0", "a", "Bridge", "mac") "," NEIGHBOUR("eth0", "b", "Bridge", "mac"), "none"},
		{NEIGHBOUR("eth0", "a\\n\\u001b[2J\\u0000b", "Bridge", "mac"), "a??[2J (02:01) port swp3"},
		{"{\"name\":\"eth0\",\"chassis\":7,\"port\":[null]},3", "none"},
		{"", "none"},
	};

	foreach (rows) {
		json_object *all = lldp_parse(formatted("{\"lldp\":[{\"interface\":[%s]}]}", row->neighbours));
		struct cable told;

		assert_non_null(all);
		expect_text(row->neighbours, lldp_find_switch(all, "eth0,eth1", &told) ? switch_end(&told) : "none",
			    row->wanted);
		json_object_put(all);
	}
}

static const char *from_lldpcli(const char *script, int64_t allowed_ms)
{
	struct error error;
	struct cable told = {0};

	if (script) {
		scratch_write("lldpcli", formatted("#!/bin/sh\n%s\n", script));
		chmod(scratch_path("lldpcli"), 0755);
	}

	json_object *all =
		lldp_ask((const char *[]){scratch_path("lldpcli"), NULL}, clock_now_ms() + allowed_ms, &error);

	if (!all)
		return formatted("%s", error.text);
	lldp_find_switch(all, "eth0", &told);
	json_object_put(all);
	return formatted("%s", told.switch_name);
}

#define NAMES_THE_SWITCH(name)                                                                                     \
	"printf '{\"lldp\":[{\"interface\":[%s]}]}' '" NEIGHBOUR("eth0", "'\"" name "\"'", "Bridge", "mac") "'"

#define CAN_NOT_CONNECT(why)                                                                                       \
	"echo '2026-03-01T20:00:00 [WARN/control] unable to connect to socket /run/lldpd.socket: " why             \
	"' >&2; exit 1"

static void lldpcli_may_be_absent_fail_flood_or_hang(NO_STATE)
{
	scratch_empty();
	expect_text("absent", from_lldpcli(NULL, AMPLE_MS), "");
	expect_text("long", from_lldpcli("printf '%200000s'; " NAMES_THE_SWITCH("$*"), AMPLE_MS),
		    "-f json0 show neighbors");
	expect_text("not started", from_lldpcli(CAN_NOT_CONNECT("No such file or directory"), AMPLE_MS), "");
	expect_part("dead", from_lldpcli(CAN_NOT_CONNECT("Connection refused"), AMPLE_MS),
		    "lldpcli failed: [WARN/control] unable to connect");
	expect_text("other", from_lldpcli("echo '[]'", AMPLE_MS), "lldpcli wrote no list of neighbours");
	expect_part("flood", from_lldpcli("head -c 5000000 /dev/zero", AMPLE_MS), "more than the limit of 4 MiB");
	expect_part("hung", from_lldpcli("sleep 600", 100), "lldpcli ");
}

static void an_lldpcli_that_is_not_roots_never_runs_as_root(NO_STATE)
{
	const struct passwd *nobody = getpwnam("nobody");

	if (geteuid() != 0)
		skip();
	expect_part("root's", from_lldpcli(NAMES_THE_SWITCH("uid $(id -u), groups $(id -G)"), AMPLE_MS), "uid 0,");
	assert_int_equal(chmod(scratch_folder(), 0755) | chown(scratch_path("lldpcli"), nobody->pw_uid, 0), 0);
	expect_text("its own", from_lldpcli(NULL, AMPLE_MS),
		    formatted("uid %u, groups %u", nobody->pw_uid, nobody->pw_gid));
	chmod(scratch_path("lldpcli"), 0775);
	expect_part("shared", from_lldpcli(NULL, AMPLE_MS), "others than its owner can change it");
}

static void each_kind_of_module_has_its_serial_elsewhere(NO_STATE)
{
	static const struct {
		uint8_t identifier;
		size_t at;
		const char *bytes, *wanted;
	} rows[] = {
		{0x03, 68, "SFP1            240101", "SFP1"},
		{0x11, 196, "MT2034VS01234567240101", "MT2034VS01234567"},
		{0x0d, 196, "A\nB             ", "A?B"},
		{0x19, 166, "OSFP1           ", "OSFP1"},
		{0x1e, 166, "CMIS1           ", "CMIS1"},
		{0x11, 196, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", ""},
		{0x00, 68, "unknown         ", ""},
	};

	foreach (rows) {
		uint8_t memory[MODULE_START_BYTES] = {row->identifier};
		char serial[20];

		text_copy((char *)memory + row->at, sizeof(memory) - row->at, row->bytes);
		module_serial(memory, serial, sizeof(serial));
		expect_text(row->bytes, serial, row->wanted);
	}
}

static const char *command_for(enum code code, size_t index, const char *port, const char *interface)
{
	struct cable cable = {.pci = "0000:3b:00.0", .lid = 17};
	char command[COMMAND_BYTES];

	TEXT_COPY(cable.interface, interface);
	return ticket_command(code, index, &(struct ticket_subject){"cn7", port, &cable}, command)
		       ? formatted("%s", command)
		       : NULL;
}

static void commands_get_the_ports_names_if_those_are_plain(NO_STATE)
{
	expect_text("port", command_for(CODE_PORT_DOWN, 1, "mlx5_3:2", ""), "rdma link show mlx5_3/2");
	expect_text("interface", command_for(CODE_PORT_MTU, 1, "mlx5_3:2", "eth0.7"), "ip link show eth0.7");
	expect_text("address", command_for(CODE_PCIE, 0, "mlx5_3:2", ""), "lspci -vv -s 0000:3b:00.0 | grep Lnk");
	expect_text("whole words", command_for(CODE_PEER_PATH, 1, "mlx5_3:2", ""), "ibtracert 17 OTHER_LID");
	expect_part("node", command_for(CODE_PEER_TRANSFER, 0, NULL, ""), "--nodes cn7,HEALTHY_NODE");
	expect_text("no port", command_for(CODE_PORT_DOWN, 2, NULL, ""), "mlxlink -d DEVICE");
	expect_text("shell", command_for(CODE_PORT_DOWN, 2, "a;reboot:1", ""), "mlxlink -d DEVICE");
	expect_text("option", command_for(CODE_PORT_MTU, 1, "a:1", "-rf"), "ip link show INTERFACE");
	expect_text("past the last", command_for(CODE_PORT_MTU, 2, "a:1", ""), "(none)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_map_reads_the_same_however_it_was_saved),
		TEST(a_map_that_is_wrong_says_where),
		TEST(the_switch_is_told_from_other_neighbours),
		TEST(lldpcli_may_be_absent_fail_flood_or_hang),
		TEST(an_lldpcli_that_is_not_roots_never_runs_as_root),
		TEST(each_kind_of_module_has_its_serial_elsewhere),
		TEST(commands_get_the_ports_names_if_those_are_plain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
