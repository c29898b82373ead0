/* The policy's hash follows what the file means, and not how it is written. */
#include "tests/unit/support.h"

#define TOP(text) "{version: 1, groups: [{}], " text "}"
#define GROUP(text) "{version: 1, groups: [{" text "}]}"
#define RULE(text) GROUP("ports: [{" text "}]")

/* Each mapping of the schema, with %s for its keys. */
static const char top[] = TOP("%s"), checks[] = TOP("checks: {%s}"), deadline[] = TOP("checks: {deadline: {%s}}"),
		  drain[] = TOP("drain: {%s}"), resume[] = TOP("drain: {resume: {%s}}"), group[] = GROUP("%s"),
		  stack[] = GROUP("stack: {%s}"), ucx[] = GROUP("ucx: {%s}"), rule[] = RULE("%s"),
		  match[] = RULE("match: {%s}"),
		  exception[] = TOP("exceptions: {<<: {codes: ucx, until: 2030-01-01}, %s}");

/* Bars part the spellings of one value. The first value is the same as leaving the key out; it may be empty. */
static const struct row {
	const char *mapping, *key, *values[10];
} rows[] = {
	{top, "mode", {"enforce", "observe|Observe|'observe'", "off", "export"}},
	{top, "checks", {"{}|"}},
	{top, "drain", {"{}|"}},
	{top,
	 "severity",
	 {"{}|{pcie: warn}", "{pcie: fail}|{PCIe: FAIL}", "{pcie: drain}", "{ofed: fail}",
	  "{pcie: fail, gid: warn}|{gid: warn, pcie: fail}", "{pcie: ignore, gid: warn}",
	  "{pcie: drain, gid: ignore}", "{pcie: ignore, gid: drain}"}},
	{top,
	 "counters",
	 {"{}", "{a: 1/h}|{A: 1/60m}", "{a: 2/h}", "{a: 2/2h}", "{b: 1/h}", "{a: 1/h, b: 2/h}|{b: 2/h, a: 1/h}",
	  "{a: 2/h, b: 1/h}"}},
	{top,
	 "exceptions",
	 {"[]|", "[{codes: gid, until: 2030-01-01}]|{until: 2030-01-01, codes: [gid]}",
	  "[{codes: gid, until: 2030-01-01}, {codes: ucx, until: 2031-01-01}]",
	  "[{codes: gid, until: 2031-01-01}, {codes: ucx, until: 2030-01-01}]"}},
	{checks, "allow", {"[quick, full]|[FULL, quick, full]", "[]", "quick|[quick]", "[off, quick]"}},
	{checks, "full_from_nodes", {"", "8|08", "9"}},
	{checks, "max_message", {"1MiB|1024k", "4k|4096", "4097"}},
	{checks, "deadline", {"{}"}},
	{checks, "reuse", {"60s|1m", "0|0s", "90s|1.5 min"}},
	{checks, "boot_grace", {"5m", "0", "90s|1.5m"}},
	{checks, "stuck_after", {"2m", "1h|60m", "90s"}},
	{checks, "tcp_ports", {"6830-6861", "6830|6830 - 6830", "6830-6862", "6831-6861", "6861"}},
	{checks, "link_test", {"true|yes", "false|Off"}},
	{checks, "neighbours", {"false", "true|YES"}},
	{checks, "installer", {"", "spack|'spack'", "Spack"}},
	{checks, "key_file", {"", "/k|'/k'", "/K"}},
	{top, "cables", {"", "/k|'/k'", "/K"}},
	{deadline, "meet", {"2s", "4s|4000ms", "5s"}},
	{deadline, "quick", {"3s", "4s|4000ms", "5s"}},
	{deadline, "ucx", {"10s", "4s|4000ms", "5s"}},
	{deadline, "full", {"20s", "4s|4000ms", "5s"}},
	{drain, "budget", {"5%|5.0 %", "5|05", "6%", "5.001%", "0", "0%"}},
	{drain, "max_requeues", {"3", "0", "4|'4'"}},
	{drain, "by", {"node", "watch|Watch"}},
	{drain, "exhausted", {"auto", "hold", "run|RUN", "cancel"}},
	{top,
	 "jobs",
	 {"{}|{max_wait: 60m}|{spare: {partitions: []}}", "{max_wait: 0}", "{max_wait: 2h}",
	  "{spare: {partitions: a}}|{spare: {partitions: [A]}}", "{spare: {partitions: [a, b]}}"}},
	{top, "records", {"{}", "{copy_to: /a}|{copy_to: /a/}", "{copy_to: /A}"}},
	{top, "notify", {"", "/a b|[/a, b]", "['/a b']", "/a|[/a]"}},
	{group,
	 "site_checks",
	 {"[]|", "[{name: a, program: /a}]|{name: A, program: [/a], severity: drain, hooks: health}",
	  "[{name: b, program: /a}]", "[{name: a, program: /b}]", "[{name: a, program: /a, severity: fail}]",
	  "[{name: a, program: /a, hooks: prolog}]", "[{name: a, program: /a, concerns: all-jobs}]"}},
	{group, "drain", {"{}", "{budget: 0}", "{budget: 5}", "{budget: 5%}"}},
	{drain, "resume", {"{}", "never|Never"}},
	{resume, "passes", {"3", "1|01", "2"}},
	{resume, "hold", {"10m", "1d|24h", "0"}},
	{group, "name", {"", "a|' a '", "A", "b"}},
	{group,
	 "nodes",
	 {"", "[]", "'cn[1-3]'|'CN1,cn[2-3]'|[cn1, cn2, cn3]|cn1 cn2 cn3", "'cn[1-4]'", "'cn[01-03]'",
	  "'gpu[1-3]'"}},
	{group, "mode", {"enforce", "observe|OBSERVE", "off"}},
	{group, "checks", {"{}|{reuse: 1m}", "{reuse: 90s}|{Reuse: 1.5m}", "{deadline: {ucx: 4s}}"}},
	{group, "severity", {"{}", "{pcie: fail}|{PCIE: fail}", "{pcie: ignore}"}},
	{group, "counters", {"{}", "{a: 1/h}|{a: 1/1h}", "{a: 2/h}"}},
	{group, "ports", {"", "[]", "[{}]|{}", "[{}, {}]"}},
	{group, "ports", {"", "[{rate: 1}, {rate: 2}]", "[{rate: 2}, {rate: 1}]"}},
	{group, "stack", {"{}"}},
	{group, "gpudirect", {"false", "true|yes"}},
	{group, "ucx", {"{}"}},
	{group, "export", {"ucx", "[]", "[ucx, nccl]|[NCCL, ucx]", "nccl"}},
	{group,
	 "env",
	 {"{}", "{A: 1}|{A: '1'}", "{a: 1}", "{A: x}", "{A: X}", "{A: null}|{A: ~}", "{A: 'null'}",
	  "{A: 1, B: 2}|{B: 2, A: 1}", "{A: 2, B: 1}"}},
	{stack,
	 "ofed",
	 {"", "5.8|'=5.8'|['== 5.08']", "5.80", "5.8.0", "'5.8*'", "'>=5.8, <6'|'< 6 >=5.8'", "'>5.8, <=6'",
	  "['>=5.8', '<6']"}},
	{stack, "rdma_core", {"", "44|'44'", "'>=44'", "'4*'", "'5*'"}},
	{stack, "modules", {"[]", "a_b|[A-b]", "a", "[a, b]", "ab"}},
	{ucx, "tls", {"[]", "[rc, sm]|'RC,sm, rc'", "[sm, rc]", "rc"}},
	{ucx, "libraries", {"[]", "/a|[/a]", "/A", "[/a, /b]", "[/b, /a]"}},
	{rule, "match", {"{}"}},
	{rule, "use", {"job", "health|Health", "ignore"}},
	{rule, "fabric", {"", "a|A", "b"}},
	{rule, "count", {"", "0", "2|02"}},
	{rule, "rate", {"", "200|200Gb/s", "100"}},
	{rule, "width", {"", "4|4X|x4", "2x"}},
	{rule, "mtu", {"", "4096|4k", "2048"}},
	{rule,
	 "firmware",
	 {"{}", "1.2|{'*': [1.2]}", "1.3", "{a: 1, b: 2}|{B: 2, a: 1}", "{a: 2, b: 1}", "{a: 1, '*': 2}",
	  "{'*': 2, a: 1}", "{'a*': 1, '*': 2}", "{'*': 2, 'a*': 1}"}},
	{rule, "pkey", {"", "0x8001|32769", "0x0001"}},
	{rule, "ipoib", {"false|no", "true|Yes|on"}},
	{rule, "pfc", {"[]", "3|[3]", "0", "[3, 5]|[5, 3]"}},
	{rule, "trust", {"any", "dscp|DSCP", "pcp"}},
	{rule, "bandwidth", {"", "80%|80.0%", "80|80Gb/s", "81%", "81"}},
	{rule, "latency", {"", "5us|5000ns", "6us"}},
	{rule,
	 "subnet",
	 {"", "10.0.0.0/8|'::ffff:10.0.0.0/104'", "10.0.0.0/9", "11.0.0.0/8", "'fd00::/64'|'FD00:0::/64'"}},
	{match, "name", {"", "mlx5_0|MLX5_0", "mlx5_1"}},
	{match, "port", {"", "1|01", "2"}},
	{match, "link_layer", {"", "infiniband|InfiniBand", "ethernet"}},
	{match, "driver", {"", "a|A", "b"}},
	{match, "board_id", {"", "a|A", "b"}},
	{match, "pci", {"", "'*e1*'|'*E1*'", "'*e2*'"}},
	{exception, "nodes", {"", "'cn[1-2]'|[cn1, CN2]", "cn1", "[]"}},
	{exception, "codes", {"ucx|[UCX, ucx]", "[]", "[gid, ucx]|[ucx, gid]", "pkey"}},
	{exception, "until", {"2030-01-01|2030-1-1", "2030-01-02"}},
};

static const char *with_keys(const char *mapping, const char *keys)
{
	const char *gap = strstr(mapping, "%s");

	return formatted("%.*s%s%s", (int)(gap - mapping), mapping, keys, gap + 2);
}

static int64_t hash_of(const char *text)
{
	return (int64_t)policy_from(text)->hash;
}

/* With the next of the spellings, or without the key if there is none. */
static const char *next_spelling(const struct row *row, const char **spellings)
{
	char value[128];

	return with_keys(row->mapping, text_next_item(spellings, '|', value, sizeof(value))
					       ? formatted("%s: %s", row->key, value)
					       : "");
}

static void the_spellings_of_a_value_share_a_hash(NO_STATE)
{
	foreach (rows) {
		for (size_t i = 0; i < COUNT_OF(row->values) && row->values[i]; i++) {
			const char *rest = row->values[i];
			int64_t wanted = hash_of(i ? next_spelling(row, &rest) : with_keys(row->mapping, ""));

			while (*rest) {
				const char *text = next_spelling(row, &rest);

				expect_number(text, hash_of(text), wanted);
			}
		}
	}
}

static void no_two_values_share_a_hash(NO_STATE)
{
	const char *texts[COUNT_OF(rows) * COUNT_OF(rows->values)];
	int64_t hashes[COUNT_OF(texts)];
	size_t count = 0;

	foreach (rows) {
		for (size_t i = 1; i < COUNT_OF(row->values) && row->values[i]; i++, count++) {
			texts[count] = next_spelling(row, &(const char *){row->values[i]});
			hashes[count] = hash_of(texts[count]);
			expect_number(texts[count], hashes[count] == hash_of(with_keys(row->mapping, "")), false);
			for (size_t earlier = 0; earlier < count; earlier++)
				if (hashes[earlier] == hashes[count])
					expect_text("one hash for", texts[count], texts[earlier]);
		}
	}
}

static bool has_row(const char *mapping, const char *key)
{
	foreach (rows)
		if (row->mapping == mapping && text_equal(row->key, key))
			return true;
	/* The one has a single value, and the other its own test. */
	return mapping == top && (text_equal(key, "version") || text_equal(key, "groups"));
}

/* The loader lists a mapping's keys when it meets one that is like none of them. */
static void every_key_of_the_schema_has_a_row(NO_STATE)
{
	foreach (rows) {
		const char *text = with_keys(row->mapping, "zzzzzzzz: 1");
		struct error error;
		char key[64];

		assert_null(policy_parse("p", text, strlen(text), &error));

		const char *keys = strstr(error.text, "expected one of ");

		assert_non_null(keys);
		for (keys += strlen("expected one of "); text_next_item(&keys, ',', key, sizeof(key));)
			expect_number(key, has_row(row->mapping, text_trim(key)), true);
	}
}

static void groups_count_in_their_number_and_order(NO_STATE)
{
	static const char *const lists[] = {"",
					    "{}",
					    "{}, {}",
					    "{nodes: a}, {}",
					    "{}, {nodes: a}",
					    "{nodes: a}, {nodes: b}",
					    "{nodes: b}, {nodes: a}",
					    "{nodes: a, mode: off}, {nodes: b}",
					    "{nodes: a}, {nodes: b, mode: off}"};

	foreach (lists)
		for (const char *const *earlier = lists; earlier < row; earlier++)
			expect_number(formatted("%s against %s", *row, *earlier),
				      hash_of(formatted("{version: 1, groups: [%s]}", *row)) ==
					      hash_of(formatted("{version: 1, groups: [%s]}", *earlier)),
				      false);
}

/* The number is written out, since nodes of every architecture and build must come to the same one. */
static void the_layout_does_not_count(NO_STATE)
{
	static const char *const texts[] = {
		"version: 1\ngroups:\n- nodes: cn[1-4]\n  ports:\n  - rate: 200\n    bandwidth: 80%\n",
		"# HDR\n\nversion: 1 # always\ngroups:\n    -   nodes: cn[1-4]\n\n        ports:\n         - rate: "
		"200\n           bandwidth: 80%",
		"\xef\xbb\xbfversion: 1\r\ngroups:\r\n- nodes: cn[1-4]\r\n  ports:\r\n  - rate: 200\r\n    "
		"bandwidth: 80%\r\n",
		"{\"version\": 1.0, \"groups\": [{\"nodes\": \"cn[1-4]\", \"ports\": [{\"rate\": \"200\", "
		"\"bandwidth\": \"80%\"}]}]}",
		"---\nGroups:\n- PORTS: {Bandwidth: 80%, Rate: 200}\n  nodes: |\n    cn[1-2]\n    "
		"cn[3-4]\nversion: 1\n...\n",
		"version: 1\nx-a: [&fast 200, &a {rate: 100, bandwidth: 80%}, &unused 1]\ngroups: [{nodes: "
		"'cn[1-4]', ports: [{<<: *a, rate: *fast}]}]",
	};

	foreach (texts)
		expect_text(*row, formatted("%016llx", (unsigned long long)hash_of(*row)), "dd13fd1fe98f93ae");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_spellings_of_a_value_share_a_hash),
		TEST(no_two_values_share_a_hash),
		TEST(every_key_of_the_schema_has_a_row),
		TEST(groups_count_in_their_number_and_order),
		TEST(the_layout_does_not_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
