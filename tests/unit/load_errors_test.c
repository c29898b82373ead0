/* What the loader refuses, and how it says so. */
#include <sys/stat.h>

#include "tests/unit/support.h"

#define ACCEPTED "accepted"

/* Each puts its text on line 3. */
#define TOP(text) "version: 1\ngroups: []\n" text
#define GROUP(text) "version: 1\ngroups:\n- " text
#define RULE(text) "version: 1\ngroups:\n- ports: [{" text "}]"

static const char *verdict_on(struct policy *policy, const struct error *error)
{
	const char *text = policy ? ACCEPTED : formatted("%s", error->text);

	policy_free(policy);
	return text;
}

static const char *error_of(const char *text)
{
	struct error error;

	return verdict_on(policy_parse("p.yaml", text, strlen(text), &error), &error);
}

static const char *error_of_file(const char *path)
{
	struct error error;

	return verdict_on(policy_load(scratch_path(path), &error), &error);
}

struct refusal {
	const char *text, *place, *advice;
};

static void expect_refusal(const struct refusal *refusal)
{
	const char *error = error_of(refusal->text);

	expect_part(refusal->text, error, formatted("p.yaml:%s", refusal->place));
	expect_part(refusal->text, error, refusal->advice);
}

static void suggests_the_word_that_was_meant(NO_STATE)
{
	static const struct refusal rows[] = {
		{TOP("mdoe: off"), "3: unknown key 'mdoe'", "mean 'mode'"},
		{TOP("mode: enforcing"), "3: mode:", "mean 'enforce'"},
		{TOP("checks:\n  deadline:\n    quik: 1s"), "5: checks.deadline:", "mean 'quick'"},
		{TOP("drain: {max-requeues: 1}"), "3: drain:", "mean 'max_requeues'"},
		{TOP("severity: {port_down: warn}"), "3: severity:", "mean 'port-down'"},
		{TOP("severity: {gid: warning}"), "3: severity.gid:", "mean 'warn'"},
		{TOP("exceptions: [{codes: [firmwear], until: 2027-01-01}]"),
		 "3: exceptions[0].codes:", "mean 'firmware'"},
		{GROUP("{}\n- port: []"), "4: groups[1]:", "mean 'ports'"},
		{GROUP("stack: {rdma-core: 44}"), "3: groups[0].stack:", "mean 'rdma_core'"},
		{GROUP("ucx: {tls: [slef]}"), "3: groups[0].ucx.tls:", "mean 'self'"},
		{GROUP("export: [ncl]"), "3: groups[0].export:", "mean 'nccl'"},
		{RULE("min_rate: 1"), "3: groups[0].ports[0]:", "mean 'rate'"},
		{RULE("match: {link_layer: infinband}"),
		 "3: groups[0].ports[0].match.link_layer:", "mean 'infiniband'"},
		{RULE("match: {link_layer: roce}"), "3: groups[0].ports[0].match.link_layer:", "ethernet"},
		{RULE("zzzzzz: 1"), "3: groups[0].ports[0]:", "one of match, use"},
	};

	foreach (rows)
		expect_refusal(row);
}

static void refuses_a_bad_value(NO_STATE)
{
	static const struct refusal rows[] = {
		{"version: 2\ngroups: []", "1: version:", "version 1"},
		{TOP("mode:"), "3: mode:", "no value"},
		{TOP("mode: [off]"), "3: mode:", "not a list"},
		{TOP("checks: {reuse: 60}"), "3: checks.reuse:", "a unit"},
		{TOP("checks: {reuse: -1s}"), "3: checks.reuse:", "no duration"},
		{TOP("checks: {tcp_ports: 7000-6000}"), "3: checks.tcp_ports:", "6830-6861"},
		{TOP("drain: {budget: 0.05}"), "3: drain.budget:", "whole number"},
		{TOP("drain: {resume: always}"), "3: drain.resume:", "never"},
		{TOP("counters: {symbol_error: 120}"), "3: counters.symbol_error:", "120/h"},
		{TOP("severity: {user-env: drain}"), "3: severity.user-env:", "warn or ignore"},
		{TOP("severity: {probe-timeout: fail}"), "3: severity.probe-timeout:", "warn or ignore"},
		{TOP("exceptions: [{codes: gid, until: 2027-02-29}]"), "3: exceptions[0].until:", "YYYY-MM-DD"},
		{TOP("exceptions: [{codes: gid, until: 01/02/2027}]"), "3: exceptions[0].until:", "YYYY-MM-DD"},
		{GROUP("nodes: cn[1-4"), "3: groups[0].nodes:", "brackets"},
		{GROUP("nodes: cn*"), "3: groups[0].nodes:", "host list"},
		{GROUP("ports:"), "3: groups[0].ports:", "[]"},
		{GROUP("env: {A=B: c}"), "3: groups[0].env.A=B:", "no name"},
		{GROUP("env: {A: \"b\\nset C=d\"}"), "3: groups[0].env.A:", "line break"},
		{GROUP("env: {A: \"b\\0c\"}"), "3: groups[0].env.A:", "NUL"},
		{GROUP("env: {A: ''}"), "3: groups[0].env.A:", "no value"},
		{GROUP("env: {FABRIC_CHECK_VERDICT: pass}"), "3: groups[0].env.FABRIC_CHECK_VERDICT:", "own"},
		{GROUP("ucx: {tls: ^tcp}"), "3: groups[0].ucx.tls:", "negate"},
		{GROUP("ucx: {libraries: lib}"), "3: groups[0].ucx.libraries:", "absolute"},
		{GROUP("stack: {modules: ../x}"), "3: groups[0].stack.modules:", "kernel module"},
		{GROUP("stack: {ofed: []}"), "3: groups[0].stack.ofed:", "empty list"},
		{RULE("rate: 25GB/s"), "3: groups[0].ports[0].rate:", "bytes or bits"},
		{RULE("match: {name: \u201cmlx5_*\u201d}"), "3: groups[0].ports[0].match.name:", "ASCII"},
		{RULE("match: {name: mlx5_0\u00a0}"), "3: groups[0].ports[0].match.name:", "ASCII"},
		{RULE("rate: nan"), "3: groups[0].ports[0].rate:", "Gb/s"},
		{RULE("width: 3x"), "3: groups[0].ports[0].width:", "4x"},
		{RULE("mtu: 9000"), "3: groups[0].ports[0].mtu:", "4096"},
		{RULE("pkey: 8001"), "3: groups[0].ports[0].pkey:", "hexadecimal"},
		{RULE("pkey: 0x8000"), "3: groups[0].ports[0].pkey:", "partition key"},
		{RULE("subnet: 10.0.0.0/33"), "3: groups[0].ports[0].subnet:", "10.20.0.0/16"},
		{RULE("firmware: {MT_1: latest}"), "3: groups[0].ports[0].firmware.MT_1:", "no version"},
	};

	foreach (rows)
		expect_refusal(row);
}

static void refuses_a_bad_structure(NO_STATE)
{
	static const struct refusal rows[] = {
		{"# nothing\n", "1:", "empty"},
		{"groups: []", "1:", "'version' is missing"},
		{"version: 1", "1:", "'groups' is missing"},
		{"- version: 1", "1:", "keys with values"},
		{TOP("version: 1"), "3:", "also on line 1"},
		{TOP("---\nmode: off"), "4:", "second YAML document"},
		{TOP("checks:\n\treuse: 1s"), "4:", "tabs"},
		{TOP("# caf\xe9 au lait\n"), "3:", "UTF-8"},
		{TOP("checks: *absent"), "3:", "alias"},
		{TOP("checks: &self {<<: *self}"), "3: checks:", "merge keys"},
		{TOP("exceptions: [{codes: gid}]"), "3: exceptions[0]:", "'until' is missing"},
		{GROUP(""), "3: groups[0]:", "empty item"},
		{GROUP("stack:\n    ofed: >=5.8"), "4:", "quotes"},
		{GROUP("stack:\n    ofed: !=5.8"), "4:", "quotes"},
		{GROUP("{nodes: cn[1-4]}"), "3:", "quotes"},
		{GROUP("ports: [{mtu: 4096}]\n- ports: [{rate: 1}]"), "4: groups[1].ports[0]:", "'mtu' is missing"},
	};

	foreach (rows)
		expect_refusal(row);
}

/* `pattern` with its @ replaced. */
static const char *with(const char *pattern, const char *value)
{
	size_t at = strcspn(pattern, "@");

	return formatted("%.*s%s%s", (int)at, pattern, value, pattern[at] ? pattern + at + 1 : "");
}

static void holds_each_number_to_its_limits(NO_STATE)
{
	static const struct {
		const char *pattern, *within, *past;
	} rows[] = {
		{TOP("checks: {deadline: {quick: @}}"), "100ms", "99ms"},
		{TOP("checks: {deadline: {quick: @}}"), "60s", "61s"},
		{TOP("checks: {deadline: {ucx: @}}"), "2m", "121s"},
		{TOP("checks: {deadline: {full: @}}"), "5m", "301s"},
		{TOP("checks: {max_message: @}"), "1", "0"},
		{TOP("checks: {max_message: @}"), "64MiB", "67108865"},
		{TOP("checks: {full_from_nodes: @}"), "1", "0"},
		{TOP("checks: {reuse: @}"), "24h", "25h"},
		{TOP("checks: {boot_grace: @}"), "24h", "25h"},
		{TOP("checks: {stuck_after: @}"), "1s", "999ms"},
		{TOP("checks: {tcp_ports: 1-@}"), "65535", "65536"},
		{TOP("drain: {budget: @}"), "100%", "101%"},
		{TOP("drain: {budget: @}"), "1000000", "99999999999999999999"},
		{TOP("drain: {max_requeues: @}"), "1000", "1001"},
		{TOP("drain: {resume: {passes: @}}"), "1", "0"},
		{TOP("drain: {resume: {hold: @}}"), "30d", "31d"},
		{GROUP("nodes: a[1-@]b[1-1000]"), "1", "1001"},
		{RULE("match: {port: @}"), "255", "256"},
		{RULE("count: @"), "1024", "1025"},
		{RULE("rate: @"), "25600", "25601"},
		{RULE("pkey: @"), "0xffff", "0x10001"},
	};

	foreach (rows) {
		expect_text(row->pattern, error_of(with(row->pattern, row->within)), ACCEPTED);
		expect_part(row->pattern, error_of(with(row->pattern, row->past)), "p.yaml:3: ");
	}
}

/* `count` copies of `item`, in which @ stands for the copy's number. */
static const char *repeated(const char *item, size_t count)
{
	char *text = memory_new(count + 1, strlen(item) + 8), *end = text;

	for (size_t i = 0; i < count; i++)
		end = stpcpy(end, strchr(item, '@') ? with(item, formatted("%zu", i)) : item);

	const char *kept = formatted("%s", text);

	free(text);
	return kept;
}

static void holds_each_collection_to_its_limit(NO_STATE)
{
	static const struct {
		const char *pattern, *item;
		size_t most;
		const char *error;
	} rows[] = {
		{"version: 1\ngroups: [@]", "{},", 4096, "limit of 4096"},
		{TOP("exceptions: [@]"), "{codes: gid, until: 2027-01-01},", 32768, "limit of 32768"},
		{TOP("x-aliases: [&a b, @]"), "*a,", 65536, "limit of 65536 aliases"},
		{GROUP("nodes: @"), "n", 255, "limited to 255 characters"},
		{GROUP("nodes: 'n[@1]'"), "0", 17, "limited to 18 digits"},
		{GROUP("nodes: n@"), "9", 18, "limited to 18 digits"},
		{GROUP("nodes: 'r[@]n[1]'"), "9", 18, "limited to 18 digits"},
		{GROUP("nodes: 'n[@1]'"), "1,", 65535, "limited to 65536 separate"},
		{TOP("x-anchors: [@]"), "&a@ b,", 4096, "limit of 4096 anchors"},
		{TOP("x-deep:\n@ a"), "- ", 31, "limit of 32 levels"},
		{GROUP("ports: [@]"), "{},", 64, "limit of 64"},
		{GROUP("stack: {modules: [@]}"), "m@,", 32, "limit of 32"},
		{GROUP("stack: {ofed: [@]}"), "@,", 64, "limit of 64"},
		{GROUP("stack: {ofed: '@*'}"), "1", 126, "127 characters"},
		{GROUP("ucx: {libraries: [@]}"), "/l@,", 16, "limit of 16"},
		{GROUP("env: {@}"), "V@: x,", 256, "limit of 256"},
		{GROUP("env: {V: @}"), "x", 2047, "limit of 2047"},
		{GROUP("env: {@: x}"), "V", 127, "no name"},
	};

	foreach (rows) {
		expect_text(row->pattern, error_of(with(row->pattern, repeated(row->item, row->most))), ACCEPTED);
		expect_part(row->pattern, error_of(with(row->pattern, repeated(row->item, row->most + 1))),
			    row->error);
	}
	expect_part("values", error_of(with(TOP("x-many: [@]"), repeated("a,", 500000))), "limit of 500000");
}

static void stops_aliases_that_multiply(NO_STATE)
{
	const char *text = "version: 1\nx-0: &a0 {}\n";

	for (int level = 1; level < 8; level++)
		text = formatted("%sx-%d: &a%d {<<: [%s]}\n", text, level, level,
				 repeated(formatted("*a%d,", level - 1), 50));
	expect_part("merges", error_of(formatted("%sgroups: [*a7]", text)), "limit of 32 MiB");
}

static void reads_only_a_regular_file_of_bounded_size(NO_STATE)
{
	const char *largest = formatted("%-*s", POLICY_MOST_BYTES, TOP(""));

	scratch_write("largest", largest);
	scratch_write("too-large", formatted("%s ", largest));
	assert_int_equal(mkfifo(scratch_path("fifo"), 0600), 0);
	expect_text("largest", error_of_file("largest"), ACCEPTED);
	expect_part("too large", error_of_file("too-large"), "too-large: larger than the limit of 4 MiB");
	expect_part("FIFO", error_of_file("fifo"), "fifo: not a regular file");
	expect_part("folder", error_of_file("."), "not a regular file");
	expect_part("absent", error_of_file("absent"), "absent: No such file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(suggests_the_word_that_was_meant),
		TEST(refuses_a_bad_value),
		TEST(refuses_a_bad_structure),
		TEST(holds_each_number_to_its_limits),
		TEST(holds_each_collection_to_its_limit),
		TEST(stops_aliases_that_multiply),
		TEST(reads_only_a_regular_file_of_bounded_size),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
