#include "tests/unit/support.h"

struct example {
	const char *rule, *version;
	enum version_fit fit;
};

static void expect_fit(const struct example *example, bool major_is_family)
{
	const struct texts *rule = &group_from(formatted("stack: {ofed: %s}", example->rule))->stack.ofed;

	expect_number(formatted("%s against %s", example->version, example->rule),
		      version_judge(rule, example->version, major_is_family), example->fit);
}

static void compares_parts_as_decimal_numbers(NO_STATE)
{
	static const struct example rows[] = {
		{"16.26.206", "16.26.0206", VERSION_FITS},
		{"'>=16.26.0206'", "16.26.0199", VERSION_DIFFERS},
		{"'>=5.9'", "5.10", VERSION_FITS},
		{"5.1", "5.10", VERSION_DIFFERS},
		{"5.8", "5.8-4.1.5.0", VERSION_FITS},
		{"'>=5.8, <6'", "5.8-1.0.1.1", VERSION_FITS},
		{"'>=5.8, <6'", "5.7-9", VERSION_DIFFERS},
		{"'>=5.8, <6'", "6.0", VERSION_DIFFERS},
		{"'>= 5.8 < 6'", "24.10-3.2.5.0", VERSION_DIFFERS},
		{"'>=44.0.0'", "44", VERSION_FITS},
		{"'>44'", "44", VERSION_DIFFERS},
		{"'<=44'", "44", VERSION_FITS},
		{"'>=5, !=5.4'", "5.4-1", VERSION_DIFFERS},
		{"28.41.*", "28.41.1000", VERSION_FITS},
		{"28.4.*", "28.41.1000", VERSION_DIFFERS},
		{"[5.4, 23.*, '>=25']", "23.10", VERSION_FITS},
		{"[5.4, 23.*, '>=25']", "24.10", VERSION_DIFFERS},
		{"'>=1'", "", VERSION_UNREADABLE},
		{"'*'", "N/A", VERSION_UNREADABLE},
		{"'>=1'", "99999999999999999999999", VERSION_UNREADABLE},
	};

	foreach (rows)
		expect_fit(row, false);
}

static void firmware_of_another_family_neither_passes_nor_fails(NO_STATE)
{
	static const struct example rows[] = {
		{"'>=20.31.1014'", "20.31.1014", VERSION_FITS},
		{"'>=20.31.1014'", "20.31.1013", VERSION_DIFFERS},
		{"'>=20.31.1014'", "28.41.1000", VERSION_OTHER_FAMILY},
		{"'>=20.31.1014'", "16.35.2000", VERSION_OTHER_FAMILY},
		{"28.41.*", "20.41.1", VERSION_OTHER_FAMILY},
		{"28.41.*", "28.39.1002", VERSION_DIFFERS},
		{"['>=20.31', '>=28.41']", "28.39.1002", VERSION_DIFFERS},
		{"['>=20.31', '>=28.41']", "28.42.1000", VERSION_FITS},
		{"'>=20.31, <21'", "28.41.1000", VERSION_OTHER_FAMILY},
	};

	foreach (rows)
		expect_fit(row, true);
}

static void refuses_a_rule_that_is_malformed_or_that_nothing_meets(NO_STATE)
{
	static const char *const rows[] = {"",	       "latest",  ">=",		 "=>5.8",   "5..8",
					   "5.x",      ">=5.*",	  "~5.8",	 "5.8 - 6", ">=6, <5",
					   "5.4, 5.8", ">=5, <5", ">5, <=5",	 ">5, <6",  ">5.8, <=5.8.4",
					   "5.8, !=5", "<0",	  ">5 <=6.1 !=6"};
	struct error error;

	foreach (rows)
		expect_number(*row, version_rule_is_valid(*row, &error), false);
	assert_true(version_rule_is_valid(">5.8, <=5", &error));
	assert_true(version_rule_is_valid("<5, !=0", &error));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(compares_parts_as_decimal_numbers),
		TEST(firmware_of_another_family_neither_passes_nor_fails),
		TEST(refuses_a_rule_that_is_malformed_or_that_nothing_meets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
