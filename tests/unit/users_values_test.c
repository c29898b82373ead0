/* Telling the user's values from ours, and judging them by a rule. */
#include "tests/unit/support.h"
#include "util/expectation.h"
#include "util/owned.h"

#define PORTS "mlx5_0:1,mlx5_10:2"

static void a_rule_blames_the_first_item_that_breaks_it(NO_STATE)
{
	static const char *const rows[][3] = {
		{EXPECT_PORTS PORTS, "mlx5_10:2,eth0,all,mlx5_[0-3]:1", NULL},
		{EXPECT_PORTS PORTS, "mlx5_0:1,mlx5_1:2,mlx5_2:1", "'mlx5_1:2'"},
		{EXPECT_PORTS PORTS, "^mlx5_1:1", NULL},
		{EXPECT_PORTS PORTS, "", "is empty"},
		{EXPECT_PORTS PORTS, "a\nb:1", "'a?b:1'"},
		{EXPECT_DEVICES PORTS, "mlx5,mlx5_1,mlx5:2,mlx5_0:1:0,mlx5_0::0", NULL},
		{EXPECT_DEVICES PORTS, "=mlx5_0:2", "'mlx5_0:2'"},
		{EXPECT_DEVICES PORTS, "mlx4", "'mlx4'"},
		{EXPECT_DEVICES PORTS, "^=mlx4_0", NULL},
		{EXPECT_NONE_OF "dc,rc_x", "rc,dc_x", NULL},
		{EXPECT_NONE_OF "dc,rc_x", "sm,rc_x", "'rc_x'"},
		{EXPECT_NONE_OF, "dc", NULL},
		{EXPECT_ONE_OF "a,b", "b", NULL},
		{EXPECT_ONE_OF "a,b", "a,b", "'a,b'"},
		{EXPECT_ONE_WORD, "a", NULL},
		{EXPECT_ONE_WORD, "a, b", "'a, b'"},
		{"of-a-later-version a", "b", NULL},
		{"damaged", "b", NULL},
	};

	foreach (rows) {
		char how[160] = "";

		expect_number((*row)[1], expectation_is_broken((*row)[0], (*row)[1], how, sizeof(how)),
			      (*row)[2] != NULL);
		if ((*row)[2])
			expect_part((*row)[1], how, (*row)[2]);
	}
}

static void a_value_is_ours_only_while_it_is_unchanged(NO_STATE)
{
	static char list[OWNED_MOST_BYTES];
	char name[OWNED_NAME_BYTES], names[64] = "";

	assert_false(owned_holds(list, "A", ""));
	owned_add(list, "UCX_TLS", "rc");
	owned_add(list, "DAT_OVERRIDE", "/a:b,c 'd'");
	assert_true(owned_holds(list, "UCX_TLS", "rc"));
	assert_true(owned_holds(list, "DAT_OVERRIDE", "/a:b,c 'd'"));
	assert_false(owned_holds(list, "UCX_TLS", "rc,sm"));
	assert_false(owned_holds(list, "TLS", "rc"));
	assert_false(owned_holds(list, "DAT_OVERRIDE", "rc"));
	/* Launchers pass it through shells, and --export splits at commas. */
	assert_null(strpbrk(list, ", '"));
	for (const char *rest = list; owned_next(&rest, name);)
		TEXT_JOIN(names, " ", name);
	assert_string_equal(names, "UCX_TLS DAT_OVERRIDE");
}

static void a_damaged_list_is_read_to_its_end(NO_STATE)
{
	char name[OWNED_NAME_BYTES];
	int count = 0;

	for (const char *rest = formatted("//:/%0999d/A", 0); owned_next(&rest, name);)
		count++;
	assert_int_equal(count, 5);
	assert_string_equal(name, "A");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_rule_blames_the_first_item_that_breaks_it),
		TEST(a_value_is_ours_only_while_it_is_unchanged),
		TEST(a_damaged_list_is_read_to_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
