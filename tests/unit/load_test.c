/* What the loader makes of a valid policy. */
#include "tests/unit/support.h"

static const char whole_schema[] =
	"version: 1\n"
	"mode: export\n"
	"checks:\n"
	"  allow: [quick, off]\n"
	"  full_from_nodes: 64\n"
	"  max_message: 2MiB\n"
	"  deadline: {quick: 4s, ucx: 11s, full: 21s}\n"
	"  reuse: 30s\n"
	"  boot_grace: 6m\n"
	"  stuck_after: 3m\n"
	"  tcp_ports: 7000-7031\n"
	"drain:\n"
	"  budget: 10%\n"
	"  max_requeues: 4\n"
	"  exhausted: cancel\n"
	"  resume: {passes: 2, hold: 1h}\n"
	"severity: {pcie: fail}\n"
	"counters: {symbol_error: 120/h}\n"
	"groups:\n"
	"  - name: hdr\n"
	"    nodes: cn[001-512]\n"
	"    ports:\n"
	"      - match: {pci: \"0000:e1:*\", port: 2, driver: mlx5, board_id: MT_*}\n"
	"        use: health\n"
	"      - match: {link_layer: infiniband}\n"
	"        count: 2\n"
	"        rate: 200\n"
	"        width: 4x\n"
	"        mtu: 4096\n"
	"        firmware: {MT_0000000228: \">=20.31.1014\", MT_0000000838: \"28.41.*\"}\n"
	"        pkey: 0x8001\n"
	"        ipoib: true\n"
	"        bandwidth: 80%\n"
	"    stack: {ofed: \">=5.8, <6\", rdma_core: \">=44\", modules: [nvidia_peermem]}\n"
	"    ucx: {tls: [rc, ud, sm, self], libraries: [/opt/hpcx/ucx/lib]}\n"
	"    export: [ucx, openmpi, nccl]\n"
	"    env: {UCX_IB_TRAFFIC_CLASS: \"106\", UCX_TLS: null}\n"
	"  - name: roce\n"
	"    nodes: gpu[01-64]\n"
	"    ports:\n"
	"      - match: {name: \"mlx5_bond_*\"}\n"
	"        fabric: pod-2\n"
	"        mtu: 4096\n"
	"        subnet: 10.20.0.0/16\n"
	"  - name: no-fabric\n"
	"    nodes: io[1-4]\n"
	"    ports: []\n"
	"exceptions:\n"
	"  - {nodes: \"cn[001-064]\", codes: [firmware], until: 2027-03-01}\n";

static const char *checks_text(const struct checks *checks)
{
	return formatted("from %d, %ld B, deadlines %ld %ld %ld, reuse %ld, grace %ld, stuck %ld, ports %d-%d",
			 checks->full_from_nodes, (long)checks->max_message_bytes, (long)checks->deadline.quick_ms,
			 (long)checks->deadline.ucx_ms, (long)checks->deadline.full_ms, (long)checks->reuse_ms,
			 (long)checks->boot_grace_ms, (long)checks->stuck_after_ms, checks->tcp_ports.first,
			 checks->tcp_ports.last);
}

static const char *drain_text(const struct drain_rules *drain)
{
	return formatted("%g%%, %d requeues, %s, %d passes, %ld ms", drain->budget.percent, drain->max_requeues,
			 exhausted_names[drain->exhausted], drain->resume.passes, (long)drain->resume.hold_ms);
}

static const char *joined(const struct texts *texts)
{
	const char *text = "";

	for (size_t i = 0; i < texts->count; i++)
		text = formatted("%s%s%s", text, i ? "|" : "", texts->items[i]);
	return text;
}

static void reads_every_fleet_key(NO_STATE)
{
	const struct policy *policy = policy_from(whole_schema);
	const struct settings *settings = &policy->settings;

	assert_int_equal(settings->mode, MODE_EXPORT);
	assert_int_equal(settings->checks.allowed_levels, BIT(LEVEL_QUICK) | BIT(LEVEL_OFF));
	assert_string_equal(checks_text(&settings->checks), "from 64, 2097152 B, deadlines 4000 11000 21000, reuse "
							    "30000, grace 360000, stuck 180000, ports 7000-7031");
	assert_string_equal(drain_text(&policy->drain), "10%, 4 requeues, cancel, 2 passes, 3600000 ms");
	assert_int_equal(settings->severity[CODE_PCIE], SEVERITY_FAIL);
	assert_string_equal(settings->counters.items[0].name, "symbol_error");
	assert_int_equal(settings->counters.items[0].growth, 120);
	assert_int_equal(settings->counters.items[0].period_ms, 3600000);
	assert_int_equal(hosts_count(policy->exceptions.items[0].nodes), 64);
	assert_true(policy->exceptions.items[0].codes[CODE_FIRMWARE]);
	assert_int_equal(policy->exceptions.items[0].until, 20270301);
}

static void reads_every_group_key(NO_STATE)
{
	const struct group *groups = policy_from(whole_schema)->groups.items;

	assert_string_equal(groups[0].name, "hdr");
	assert_int_equal(hosts_count(groups[0].nodes), 512);
	assert_string_equal(joined(&groups[0].stack.ofed), ">=5.8, <6");
	assert_string_equal(joined(&groups[0].stack.rdma_core), ">=44");
	assert_string_equal(joined(&groups[0].stack.modules), "nvidia_peermem");
	assert_string_equal(joined(&groups[0].ucx.tls), "rc|ud|sm|self");
	assert_string_equal(joined(&groups[0].ucx.libraries), "/opt/hpcx/ucx/lib");
	assert_int_equal(groups[0].consumers, BIT(CONSUMER_UCX) | BIT(CONSUMER_OPENMPI) | BIT(CONSUMER_NCCL));
	assert_string_equal(groups[0].env.items[0].value, "106");
	assert_null(groups[0].env.items[1].value);
	assert_int_equal(groups[2].rules.count, 0);
}

static void reads_every_rule_key(NO_STATE)
{
	const struct group *groups = policy_from(whole_schema)->groups.items;
	const struct port_rule *storage = groups[0].rules.items, *job = storage + 1, *roce = groups[1].rules.items;
	const struct match *match = &storage->match;

	assert_string_equal(formatted("%s %d %s %s", match->pci, match->port, match->driver, match->board_id),
			    "0000:e1:* 2 mlx5 MT_*");
	assert_int_equal(storage->use, USE_HEALTH);
	assert_string_equal(job->match.link_layer, "infiniband");
	assert_string_equal(formatted("%d %d %d %d %#x %d %g%%", job->count, job->rate_mbps, job->lanes,
				      job->mtu_bytes, (unsigned)job->pkey, job->ipoib, job->bandwidth.percent),
			    "2 200000 4 4096 0x8001 1 80%");
	assert_string_equal(job->firmware.items[1].board_id, "MT_0000000838");
	assert_string_equal(joined(&job->firmware.items[1].versions), "28.41.*");
	assert_string_equal(roce->match.name, "mlx5_bond_*");
	assert_string_equal(roce->fabric, "pod-2");
	assert_memory_equal(roce->subnet.address, ((uint8_t[16]){[10] = 0xff, 0xff, 10, 20}), 16);
	assert_int_equal(roce->subnet.prefix_bits, 96 + 16);
}

static void fills_in_the_defaults(NO_STATE)
{
	const struct policy *policy = policy_from("{version: 1, groups: [{ports: [{}]}]}");
	const struct group *group = policy->groups.items;

	assert_int_equal(group->settings.mode, MODE_ENFORCE);
	assert_int_equal(group->settings.checks.allowed_levels, BIT(LEVEL_QUICK) | BIT(LEVEL_FULL));
	assert_string_equal(checks_text(&group->settings.checks),
			    "from -1, 1048576 B, deadlines 3000 10000 20000, reuse 60000, grace 300000, stuck "
			    "120000, ports 6830-6861");
	assert_string_equal(drain_text(&policy->drain), "5%, 3 requeues, auto, 3 passes, 600000 ms");
	assert_int_equal(group->consumers, BIT(CONSUMER_UCX));
	assert_int_equal(group->rules.items[0].use, USE_JOB);
	assert_null(group->nodes);
}

static void gives_each_code_its_default_severity(NO_STATE)
{
	static const char *const wanted[] = {
		[SEVERITY_FAIL] = "port-missing port-down port-init port-rate port-width port-mtu module gid pkey "
				  "ipoib link-errors link-flap verbs-open verbs-transfer device-access "
				  "device-stuck ucx dapl peer-transfer peer-bandwidth site-check",
		[SEVERITY_DRAIN] = "firmware ofed rdma-core roce-qos",
		[SEVERITY_WARN] = "roce-arp gpudirect gpudirect-path pcie mixed-link-layers stack-mismatch "
				  "dapl-stale memlock user-env "
				  "fabric-mismatch rdma-idle peer-mtu peer-path",
		[SEVERITY_UNKNOWN] = "policy no-group probe-timeout peer-absent site-check-unknown internal",
	};
	const struct group *group = group_from("");

	for (enum severity severity = SEVERITY_WARN; severity <= SEVERITY_FAIL; severity++) {
		char codes[512] = "";

		for (size_t code = 0; code < CODE_COUNT; code++)
			if (group->settings.severity[code] == severity)
				TEXT_JOIN(codes, " ", code_table[code].name);
		expect_text(severity_name(severity), codes, wanted[severity]);
	}
}

static void a_group_overrides_only_what_it_names(NO_STATE)
{
	const struct group *groups = policy_from("groups:\n"
						 "- {mode: enforce, checks: {deadline: {ucx: 1s}}, severity: {gid: "
						 "warn}, counters: {a: 9/s}}\n"
						 "- {}\n"
						 "version: 1\n"
						 "mode: observe\n"
						 "checks: {deadline: {quick: 7s}}\n"
						 "severity: {ofed: ignore}\n"
						 "counters: {a: 1/s, b: 2/s}\n")
					     ->groups.items;
	const struct settings *own = &groups[0].settings, *inherited = &groups[1].settings;

	assert_int_equal(own->mode, MODE_ENFORCE);
	assert_int_equal(own->checks.deadline.quick_ms, 7000);
	assert_int_equal(own->checks.deadline.ucx_ms, 1000);
	assert_int_equal(own->severity[CODE_OFED], SEVERITY_IGNORE);
	assert_int_equal(own->severity[CODE_GID], SEVERITY_WARN);
	assert_int_equal(own->counters.count, 2);
	assert_int_equal(own->counters.items[0].growth, 9);
	assert_int_equal(inherited->mode, MODE_OBSERVE);
	assert_int_equal(inherited->checks.deadline.ucx_ms, 10000);
	assert_int_equal(inherited->severity[CODE_GID], SEVERITY_FAIL);
	assert_int_equal(inherited->counters.items[0].growth, 1);
}

static void follows_anchors_and_merge_keys(NO_STATE)
{
	static const struct {
		const char *rule, *rate_and_width;
	} rows[] = {
		{"*hdr", "200000 4"},
		{"{<<: *hdr}", "200000 4"},
		{"{<<: *hdr, rate: 50}", "50000 4"},
		{"{rate: 50, <<: *hdr}", "50000 4"},
		{"{<<: [*edr, *hdr]}", "100000 4"},
		{"{<<: [*hdr, *edr]}", "200000 4"},
		{"{<<: {<<: *hdr, width: 2x}}", "200000 2"},
		{"{rate: *fast, width: 1x}", "200000 1"},
	};

	foreach (rows) {
		const char *text = formatted("version: 1\nx-rules: [&hdr {rate: &fast 200, width: 4x}, &edr {rate: "
					     "100}]\ngroups: [{ports: [%s]}]",
					     row->rule);
		const struct port_rule *rule = policy_from(text)->groups.items[0].rules.items;

		expect_text(row->rule, formatted("%d %d", rule->rate_mbps, rule->lanes), row->rate_and_width);
	}
}

#define IN_RULE(member) offsetof(struct port_rule, member)

static void takes_a_rule_as_people_spell_it(NO_STATE)
{
	static const struct {
		const char *text;
		size_t offset;
		int value;
	} rows[] = {
		{"rate: 200Gb/s", IN_RULE(rate_mbps), 200000},
		{"rate: 200 Gb/sec", IN_RULE(rate_mbps), 200000},
		{"Rate: ' 100G '", IN_RULE(rate_mbps), 100000},
		{"rate: 2.5", IN_RULE(rate_mbps), 2500},
		{"rate: 56 gbps", IN_RULE(rate_mbps), 56000},
		{"width: 4X", IN_RULE(lanes), 4},
		{"width: x4", IN_RULE(lanes), 4},
		{"width: 12", IN_RULE(lanes), 12},
		{"mtu: 4K", IN_RULE(mtu_bytes), 4096},
		{"mtu: '2048'", IN_RULE(mtu_bytes), 2048},
		{"pkey: 0XFFFF", IN_RULE(pkey), 0xffff},
		{"pkey: 32769", IN_RULE(pkey), 0x8001},
		{"count: 08", IN_RULE(count), 8},
		{"use: Health", IN_RULE(use), USE_HEALTH},
		{"bandwidth: 90", IN_RULE(bandwidth.amount), 90000},
	};

	foreach (rows) {
		const char *rule = (const char *)group_from(formatted("ports: [{%s}]", row->text))->rules.items;
		int value;

		memcpy(&value, rule + row->offset, sizeof(value));
		expect_number(row->text, value, row->value);
	}
}

static void takes_durations_and_lists_as_people_spell_them(NO_STATE)
{
	static const struct {
		const char *text;
		int64_t ms;
	} rows[] = {{"0", 0},	       {"500ms", 500},	{"1.1s", 1100}, {"90 seconds", 90000},
		    {"5 Min", 300000}, {"1d", 86400000}};

	foreach (rows)
		expect_number(row->text,
			      group_from(formatted("checks: {reuse: %s}", row->text))->settings.checks.reuse_ms,
			      row->ms);
	assert_string_equal(joined(&group_from("ucx: {tls: 'RC, sm,self,rc'}")->ucx.tls), "rc|sm|self");
	assert_string_equal(joined(&group_from("stack: {modules: nvidia-peermem}")->stack.modules),
			    "nvidia_peermem");
	assert_string_equal(joined(&group_from("stack: {ofed: [5.10, 24.10]}")->stack.ofed), "5.10|24.10");
	assert_true(group_from("ports: {ipoib: Yes}")->rules.items[0].ipoib);
	assert_false(group_from("ports: {ipoib: off}")->rules.items[0].ipoib);
	assert_true(policy_from("{version: 1, drain: {resume: never}, groups: []}")->drain.resume.never);
}

static void takes_a_file_as_editors_save_it(NO_STATE)
{
	static const char *const rows[] = {
		"\xef\xbb\xbfversion: 1\ngroups:\n- name: a\n",
		"version: 1\r\ngroups:\r\n- name: a\r\n",
		"%YAML 1.1\n---\nversion: '1'\ngroups:\n- name: a  \n...\n",
		"version: 1\nchecks:\n  # reuse: 0\nexceptions:\ngroups:\n- name: a",
		"version: 1\ngroups:\n- name: a\n---\n",
		"{\"version\": 1, \"groups\": [{\"name\": \"a\"}]}",
	};

	foreach (rows)
		expect_text(*row, policy_from(*row)->groups.items[0].name, "a");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(reads_every_fleet_key),
		TEST(reads_every_group_key),
		TEST(reads_every_rule_key),
		TEST(fills_in_the_defaults),
		TEST(gives_each_code_its_default_severity),
		TEST(a_group_overrides_only_what_it_names),
		TEST(follows_anchors_and_merge_keys),
		TEST(takes_a_rule_as_people_spell_it),
		TEST(takes_durations_and_lists_as_people_spell_them),
		TEST(takes_a_file_as_editors_save_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
