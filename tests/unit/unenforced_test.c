#include "policy/unenforced.h"
#include "tests/unit/support.h"

static void a_rule_that_is_not_enforced_never_passes_silently(NO_STATE)
{
	static const char *const rows[][2] = {
		{"counters: {symbol_error: 120/h}", "counters"},
		{"severity: {pcie: fail}", "severity.pcie"},
		{"severity: {stack-mismatch: drain}", "severity.stack-mismatch"},
	};

	foreach (rows) {
		struct findings findings = {0};

		unenforced_report(group_from((*row)[0]), &findings);
		expect_number((*row)[0], findings_verdict(&findings), VERDICT_UNKNOWN);
		expect_part((*row)[0], findings.count == 1 ? findings.items[0].message : NULL, (*row)[1]);
		findings_free(&findings);
	}
}

static void enforced_rules_raise_nothing(NO_STATE)
{
	struct findings findings = {0};

	unenforced_report(
		group_from(
			"ports: [{rate: 200}], ucx: {tls: rc, libraries: /opt/ucx/lib}, "
			"export: [ucx, openmpi, dapl, libfabric, nccl], severity: {pcie: ignore, firmware: fail}"),
		&findings);
	assert_string_equal(findings_text(&findings), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_rule_that_is_not_enforced_never_passes_silently),
		TEST(enforced_rules_raise_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
