/* Ports that vanish, are renamed or die, over several checks of one boot. */
#include <stdio.h>

#include "check/quick.h"
#include "record/samples.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"

#define CLASS "sys/class/infiniband/"
#define MISSING "fail port-missing"

static const char *message;

static void add_card(const char *name, const char *pci, const char *state)
{
	scratch_write(formatted(CLASS "%s/ports/1/link_layer", name), "InfiniBand");
	scratch_write(formatted(CLASS "%s/ports/1/state", name), state);
	scratch_link(formatted(CLASS "%s/device", name), formatted("../../../devices/%s", pci));
}

static void move(const char *from, const char *to)
{
	assert_int_equal(rename(scratch_path(formatted(CLASS "%s", from)), scratch_path(to)), 0);
}

static void start_with_cards(int count)
{
	scratch_empty();
	for (int i = 0; i < count; i++)
		add_card(formatted("mlx5_%d", i), formatted("0000:1%d:00.0", i), "4: ACTIVE");
}

static const char *check_as(struct quick_request request, const char *keys)
{
	struct quick_check check;

	scratch_write("policy.yaml", formatted("{version: 1, groups: [{export: [], %s}]}", keys));
	quick_prepare(&check, scratch_path("policy.yaml"), "cn1");
	quick_run(&check, &request);

	const struct findings *findings = &check.judgement.findings;
	const char *text =
		formatted("%s%s", findings_text(findings),
			  findings->count && findings->items->concerns_every_job ? " for every job" : "");

	message = formatted("%s", findings->count ? findings->items->message : "");
	quick_free(&check);
	return text;
}

static const char *check_under(const char *keys)
{
	struct quick_request request = live_node_request();

	request.sysroot = scratch_folder();
	return check_as(request, keys);
}

static void a_port_that_a_rule_owned_and_is_gone_is_missing(NO_STATE)
{
	start_with_cards(8);

	struct quick_request request = live_node_request();

	assert_string_equal(check_under("ports: [{}]"), "");
	move("mlx5_3", "gone3");
	assert_string_equal(check_under("ports: [{match: {link_layer: infiniband}}]"), MISSING);
	assert_string_equal(message, "found 7 InfiniBand ports, but 8 since the boot: mlx5_3:1 is gone");
	move("../../../gone3", CLASS "mlx5_3");
	assert_string_equal(check_under("ports: [{}]"), "");
	for (int i = 1; i < 8; i++)
		move(formatted("mlx5_%d", i), formatted("gone%d", i));
	assert_string_equal(check_under("ports: [{}]"), MISSING);
	samples_forget(&request.state);
	assert_string_equal(check_under("ports: [{}]"), "");
}

static void the_current_policy_says_whether_it_is_needed(NO_STATE)
{
	static const char *const rows[][3] = {
		{"ports: [{}]", "ports: [{count: 1}]", ""},
		{"ports: [{}]", "ports: [{match: {name: mlx5_0}}]", ""},
		{"ports: [{}]", "ports: [{match: {name: mlx5_1}, use: ignore}, {}]", ""},
		{"ports: [{}]", "ports: []", ""},
		{"ports: [{match: {name: mlx5_0}}]", "ports: [{}]", ""},
		{"ports: [{}]", "ports: [{use: health}]", MISSING " for every job"},
		{"ports: [{}]", "ports: [{use: both}]", MISSING " for every job"},
		{"ports: [{}]", "", MISSING},
		{"", "", MISSING},
	};

	foreach (rows) {
		start_with_cards(2);
		check_under((*row)[0]);
		move("mlx5_1", "gone");
		expect_text(formatted("%s, then %s", (*row)[0], (*row)[1]), check_under((*row)[1]), (*row)[2]);
	}
}

static void a_spare_that_went_is_not_missed_by_a_later_policy(NO_STATE)
{
	start_with_cards(2);
	check_under("ports: [{count: 1}]");
	move("mlx5_1", "gone");
	assert_string_equal(check_under("ports: [{count: 1}]"), "");
	assert_string_equal(check_under("ports: [{}]"), "");
}

static void a_rename_or_a_bond_loses_no_port(NO_STATE)
{
	start_with_cards(2);
	add_card("mlx5_2", "0000:11:00.1", "4: ACTIVE");
	check_under("ports: [{}]");
	move("mlx5_0", CLASS "ibp16s0");
	assert_string_equal(check_under("ports: [{}]"), "");
	assert_string_equal(check_under("ports: [{match: {name: 'mlx5_*'}}]"), "");
	move("mlx5_1", "unloaded1");
	move("mlx5_2", "unloaded2");
	add_card("mlx5_bond_0", "0000:11:00.0", "4: ACTIVE");
	assert_string_equal(check_under("ports: [{}]"), "");
}

static void a_name_that_passes_to_another_card_hides_no_loss(NO_STATE)
{
	start_with_cards(2);
	check_under("ports: [{}]");
	move("mlx5_0", "gone");
	move("mlx5_1", CLASS "mlx5_0");
	assert_string_equal(check_under("ports: [{}]"), MISSING);
}

static void without_ports_every_port_that_has_worked_still_must(NO_STATE)
{
	start_with_cards(1);
	add_card("mlx5_1", "0000:20:00.0", "1: DOWN");
	assert_string_equal(check_under(""), "");
	move("mlx5_1", "gone");
	assert_string_equal(check_under(""), "");
	scratch_write(CLASS "mlx5_0/ports/1/state", "1: DOWN");
	assert_string_equal(check_under(""), "fail port-down mlx5_0:1");
	assert_string_equal(check_under("ports: []"), "");
	scratch_empty();
	scratch_path("sys/");
	assert_string_equal(check_under(""), "");
}

static void a_port_that_never_opened_has_not_worked(NO_STATE)
{
	live_node_start();
	verbs->has_provider = false;

	struct quick_request prolog = live_node_request(), epilog = prolog;

	epilog.opens_no_device = true;
	assert_string_equal(check_as(prolog, ""), "");
	assert_string_equal(check_as(epilog, ""), "");
	assert_string_equal(check_as(prolog, ""), "");
}

static void no_ports_and_an_empty_list_are_two_policies(NO_STATE)
{
	assert_true(policy_from("{version: 1, groups: [{}]}")->hash !=
		    policy_from("{version: 1, groups: [{ports: []}]}")->hash);
}

/* A folder can't be read even by root. */
static void a_function_that_may_serve_an_nvswitch_is_unknown(NO_STATE)
{
	start_with_cards(1);
	add_card("mlx5_1", "0000:05:00.2", "1: DOWN");
	scratch_path("sys/devices/0000:05:00.2/");
	assert_string_equal(check_under("ports: [{}]"), "fail port-down mlx5_1:1");
	scratch_path("sys/devices/0000:05:00.2/vpd/");
	assert_string_equal(check_under("ports: [{}]"), "unknown internal mlx5_1:1");
	assert_string_equal(check_under("ports: [{match: {name: mlx5_1}}]"), "fail port-down mlx5_1:1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_port_that_a_rule_owned_and_is_gone_is_missing),
		TEST(the_current_policy_says_whether_it_is_needed),
		TEST(a_spare_that_went_is_not_missed_by_a_later_policy),
		TEST(a_rename_or_a_bond_loses_no_port),
		TEST(a_name_that_passes_to_another_card_hides_no_loss),
		TEST(without_ports_every_port_that_has_worked_still_must),
		TEST(a_port_that_never_opened_has_not_worked),
		TEST(no_ports_and_an_empty_list_are_two_policies),
		TEST(a_function_that_may_serve_an_nvswitch_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
