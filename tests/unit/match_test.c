#include "policy/match.h"
#include "tests/unit/support.h"

static enum match_answer answer(const char *keys, const struct port_facts *port)
{
	return match_port(&group_from(formatted("ports: [{match: {%s}}]", keys))->rules.items[0].match, port);
}

static void needs_every_key_to_fit_and_a_name_for_special_functions(NO_STATE)
{
	static const struct {
		const char *keys;
		bool physical, special;
	} rows[] = {
		{"", true, false},
		{"name: mlx5_10", true, true},
		{"name: mlx5_1", false, false},
		{"name: 'mlx5_1?'", true, true},
		{"port: 2", true, false},
		{"port: 1", false, false},
		{"link_layer: InfiniBand", true, false},
		{"link_layer: eth*", false, false},
		{"driver: mlx5_core", true, false},
		{"driver: mlx5", true, false},
		{"driver: mlx4*", false, false},
		{"board_id: MT_*", true, false},
		{"board_id: DEL*", false, false},
		{"pci: '0000:10:*'", true, true},
		{"pci: '10:00.0'", true, true},
		{"pci: '0000:e1:*'", false, false},
		{"name: mlx5_10, port: 1", false, false},
	};
	struct port_facts port = healthy_port("mlx5_10", 2);

	foreach (rows) {
		port.device.kind = DEVICE_PHYSICAL;
		expect_number(row->keys, answer(row->keys, &port), row->physical ? MATCH_YES : MATCH_NO);
		port.device.kind = DEVICE_VIRTUAL_FUNCTION;
		expect_number(row->keys, answer(row->keys, &port), row->special ? MATCH_YES : MATCH_NO);
		port.device.kind = DEVICE_MANAGEMENT;
		expect_number(row->keys, answer(row->keys, &port), row->special ? MATCH_YES : MATCH_NO);
	}
}

static void cannot_tell_where_a_capture_lacks_the_fact(NO_STATE)
{
	struct port_facts port = healthy_port("mlx5_0", 1);

	port.device.pci[0] = port.device.driver[0] = port.device.hca_type[0] = '\0';
	assert_int_equal(answer("pci: '0000:10:*'", &port), MATCH_CANNOT_TELL);
	assert_int_equal(answer("driver: mlx5", &port), MATCH_CANNOT_TELL);
	assert_int_equal(answer("driver: mlx5, port: 2", &port), MATCH_NO);
}

static void the_first_rule_that_matches_owns_the_port(NO_STATE)
{
	const struct group *group = group_from("ports: [{match: {port: 2}}, {match: {name: mlx*}}]");
	struct port_facts both = healthy_port("mlx5_0", 2), second = healthy_port("mlx5_0", 1),
			  neither = healthy_port("qib0", 1);

	assert_ptr_equal(match_owner(group, &both), &group->rules.items[0]);
	assert_ptr_equal(match_owner(group, &second), &group->rules.items[1]);
	assert_null(match_owner(group, &neither));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(needs_every_key_to_fit_and_a_name_for_special_functions),
		TEST(cannot_tell_where_a_capture_lacks_the_fact),
		TEST(the_first_rule_that_matches_owns_the_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
