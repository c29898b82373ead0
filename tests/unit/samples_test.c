/* Counters from sysfs to findings, over several checks that share a state folder. */
#include <stdio.h>
#include <sys/stat.h>

#include "check/quick.h"
#include "policy/counters.h"
#include "record/samples.h"
#include "tests/unit/support.h"
#include "util/clock.h"

#define DEVICE "sys/class/infiniband/mlx5_0/"
#define PORT DEVICE "ports/1/"
#define SYMBOLS PORT "counters/symbol_error"
#define DOWNS PORT "counters/link_downed"
#define LIMIT "counters: {symbol_error: 120/h}"
#define ERRORS "fail link-errors mlx5_0:1"
#define FLAPS "fail link-flap mlx5_0:1"
#define UNTOLD "unknown link-errors mlx5_0:1"

static void start_node(const char *keys)
{
	scratch_empty();
	scratch_write(PORT "state", "4: ACTIVE\n");
	scratch_write(PORT "link_layer", "InfiniBand\n");
	scratch_write("policy.yaml", formatted("{version: 1, groups: [{ports: [{}], %s}]}", keys));
}

static const char *check_as(const char *node, enum state_access access)
{
	struct quick_request request = {
		.node = node, .sysroot = scratch_folder(), .state = {access, scratch_folder(), node}};
	struct quick_check check;

	quick_prepare(&check, scratch_path("policy.yaml"), node);
	quick_run(&check, &request);

	const char *findings = findings_text(&check.judgement.findings);

	quick_free(&check);
	return findings;
}

static const char *job_after(const char *file, const char *value)
{
	scratch_write(file, value);
	return check_as("cn1", STATE_WRITE);
}

static void a_named_counter_is_found_in_any_folder_and_case(NO_STATE)
{
	static const char *const rows[][2] = {
		{"symbol_error", SYMBOLS},
		{"vl15_dropped", PORT "counters/VL15_dropped"},
		{"rx_icrc_encapsulated", PORT "hw_counters/rx_icrc_encapsulated"},
		{"no_completion_cmds", DEVICE "hw_counters/no_completion_cmds"},
	};

	foreach (rows) {
		start_node(formatted("counters: {%s: 120/h}", (*row)[0]));
		expect_text((*row)[0], check_as("cn1", STATE_WRITE), UNTOLD);
		expect_text((*row)[0], job_after((*row)[1], "5000\n"), "");
		expect_text((*row)[0], job_after((*row)[1], "5120\n"), "");
		expect_text((*row)[0], job_after((*row)[1], "5121\n"), ERRORS);
	}
}

static void expect_after_growth(const char *names, const char *findings)
{
	for (char name[64]; text_next_item(&names, ' ', name, sizeof(name));) {
		start_node(formatted("severity: {link-errors: fail}, counters: {%s: 1/h}", name));
		job_after(formatted(PORT "hw_counters/%s", name), "0");
		expect_text(name, job_after(formatted(PORT "hw_counters/%s", name), "9"), findings);
	}
}

static void a_counter_that_a_job_can_raise_only_warns(NO_STATE)
{
	expect_after_growth("rnr_nak_retry_err out_of_buffer req_cqe_error resp_cqe_error duplicate_request "
			    "port_xmit_wait rx_roce_discards local_protection_err local_qp_op_err mem_mgmt_op_err "
			    "remote_access_err res_rx_invalid_rkey bad_resp_err missing_resp dup_req "
			    "reg_mr_err alloc_ucontext_err mmap_err",
			    "warn link-errors mlx5_0:1");
	expect_after_growth("symbol_error link_error_recovery port_rcv_errors port_rcv_remote_physical_errors "
			    "local_link_integrity_errors excessive_buffer_overrun_errors VL15_dropped "
			    "rx_icrc_encapsulated rx_roce_errors no_completion_cmds",
			    ERRORS);
}

static void a_failed_read_is_unknown_and_keeps_the_history(NO_STATE)
{
	static const char *const rows[] = {"N/A (no PMA)\n", "", "18446744073709551615\n"};

	start_node(LIMIT);
	job_after(SYMBOLS, "5000");
	foreach (rows)
		expect_text(*row, job_after(SYMBOLS, *row), UNTOLD);
	assert_string_equal(job_after(SYMBOLS, "5001"), "");
	assert_string_equal(job_after(SYMBOLS, "5200"), ERRORS);
}

static void a_saturated_counter_tells_only_how_it_got_there(NO_STATE)
{
	start_node(LIMIT);
	assert_string_equal(job_after(SYMBOLS, "65535"), "");
	assert_string_equal(job_after(SYMBOLS, "65535"), UNTOLD);
	assert_string_equal(job_after(SYMBOLS, "0"), "");
	assert_string_equal(job_after(SYMBOLS, "65535"), ERRORS);
}

static void another_card_or_a_reloaded_driver_starts_anew(NO_STATE)
{
	start_node(LIMIT);
	job_after(SYMBOLS, "0");
	scratch_write(DEVICE "node_guid", "0c42:a103:0000:0002");
	assert_string_equal(job_after(SYMBOLS, "1000"), "");
	assert_int_equal(rename(scratch_path("sys/class/infiniband/mlx5_0"), scratch_path("unloaded")), 0);
	scratch_write(PORT "state", "4: ACTIVE\n");
	scratch_write(PORT "link_layer", "InfiniBand\n");
	scratch_write(DEVICE "node_guid", "0c42:a103:0000:0002");
	assert_string_equal(job_after(SYMBOLS, "2000"), "");
	assert_string_equal(job_after(SYMBOLS, "3000"), ERRORS);
}

static void only_the_prolog_stores_samples_and_only_for_its_node(NO_STATE)
{
	start_node(LIMIT);
	scratch_write(SYMBOLS, "0");
	check_as("cn1", STATE_READ);
	assert_string_equal(job_after(SYMBOLS, "1000"), "");
	scratch_write(SYMBOLS, "2000");
	assert_string_equal(check_as("cn1", STATE_READ), ERRORS);
	assert_string_equal(check_as("cn2", STATE_WRITE), "");
	assert_string_equal(job_after("cn1.mlx5_0:1.counters", "another format"), "");
}

static void a_link_that_is_active_at_every_look_but_keeps_dropping_flaps(NO_STATE)
{
	start_node("");
	assert_string_equal(job_after(DOWNS, "40"), "");
	assert_string_equal(job_after(DOWNS, "41"), "");
	assert_string_equal(job_after(DOWNS, "43"), "");
	assert_string_equal(job_after(DOWNS, "44"), FLAPS);
	assert_string_equal(job_after(PORT "state", "1: DOWN"), "fail port-down mlx5_0:1");
}

static void only_another_card_or_a_repair_clears_the_flaps(NO_STATE)
{
	enum { CLEARED, RELOADED, NEW_LIST, NEW_CARD, REPAIRED };

	for (int event = CLEARED; event <= REPAIRED; event++) {
		start_node("");
		job_after(DOWNS, "10");
		assert_string_equal(job_after(DOWNS, "14"), FLAPS);
		if (event == RELOADED) {
			assert_int_equal(
				rename(scratch_path("sys/class/infiniband/mlx5_0"), scratch_path("unloaded")), 0);
			scratch_path(DEVICE);
			assert_int_equal(rename(scratch_path("unloaded/ports"), scratch_path(DEVICE "ports")), 0);
		}
		if (event == NEW_LIST) {
			scratch_write(SYMBOLS, "0");
			scratch_write("policy.yaml", "{version: 1, groups: [{ports: [{}], " LIMIT "}]}");
		}
		if (event == NEW_CARD)
			scratch_write(DEVICE "node_guid", "0c42:a103:0000:0002");
		if (event == REPAIRED)
			samples_forget(&(struct state){STATE_WRITE, scratch_folder(), "cn1"});
		expect_text(formatted("event %d", event), job_after(DOWNS, event <= RELOADED ? "0" : "14"),
			    event >= NEW_CARD ? "" : FLAPS);
	}
}

static bool has_dropped_since(int64_t since_ms)
{
	struct quick_check check;

	clock_sleep_ms(2);
	quick_prepare(&check, scratch_path("policy.yaml"), "cn1");
	quick_look(&check, &(struct quick_request){.node = "cn1",
						   .sysroot = scratch_folder(),
						   .state = {STATE_WRITE, scratch_folder(), "cn1"}});

	bool has_dropped = facts_link_dropped_since(&check.facts, since_ms);

	quick_free(&check);
	return has_dropped;
}

static void one_drop_shows_to_later_checks_too(NO_STATE)
{
	int64_t before_ms = clock_now_ms();

	start_node("");
	scratch_write(DOWNS, "7");
	assert_false(has_dropped_since(before_ms));
	scratch_write(DOWNS, "8");
	assert_true(has_dropped_since(before_ms));
	assert_true(has_dropped_since(before_ms));
	assert_false(has_dropped_since(clock_now_ms()));
}

static void the_default_for_flaps_is_the_same_when_written_out(NO_STATE)
{
	static const char *const rows[] = {"", "counters: {link_downed: 3/h}", "counters: {Link_Downed: 3/60m}"};

	foreach (rows) {
		start_node(*row);
		expect_text(*row, check_as("cn1", STATE_WRITE), "");
		expect_text(*row, job_after(DOWNS, "N/A (no PMA)"), "");
		job_after(DOWNS, "255");
		expect_text(*row, job_after(DOWNS, "255"), "unknown link-flap mlx5_0:1");
	}
}

static void another_limit_for_flaps_needs_the_counter(NO_STATE)
{
	start_node("counters: {link_downed: 10/h}");
	assert_string_equal(check_as("cn1", STATE_WRITE), "unknown link-flap mlx5_0:1");
	job_after(DOWNS, "0");
	assert_string_equal(job_after(DOWNS, "10"), "");
	assert_string_equal(job_after(DOWNS, "11"), FLAPS);
}

static void a_link_that_settles_during_boot_does_not_flap(NO_STATE)
{
	start_node("");
	scratch_write("proc/uptime", "40.00 1.00");
	job_after(DOWNS, "0");
	assert_string_equal(job_after(DOWNS, "6"), "");
	assert_string_equal(job_after("proc/uptime", "400.00 1.00"), "");
	assert_string_equal(job_after(DOWNS, "12"), FLAPS);
}

static void on_ethernet_a_flap_is_two_changes_of_carrier(NO_STATE)
{
	start_node("");
	scratch_write(PORT "link_layer", "Ethernet");
	scratch_write(PORT "gids/0", "::ffff:10.0.0.1");
	scratch_write(PORT "gid_attrs/ndevs/0", "eth0");
	job_after("sys/class/net/eth0/carrier_changes", "1");
	assert_string_equal(job_after("sys/class/net/eth0/carrier_changes", "7"), "");
	assert_string_equal(job_after("sys/class/net/eth0/carrier_changes", "9"), FLAPS);

	/* Soft-RoCE counts for itself, and its carrier may never change. */
	samples_forget(&(struct state){STATE_WRITE, scratch_folder(), "cn1"});
	assert_string_equal(job_after(PORT "hw_counters/link_downed", "0"), "");
	assert_string_equal(job_after(PORT "hw_counters/link_downed", "5"), FLAPS);
}

/* Reading a FIFO hangs. */
static void only_watched_counters_are_read_and_a_hang_is_a_timeout(NO_STATE)
{
	start_node("severity: {link-flap: ignore}");
	assert_int_equal(mkfifo(scratch_path(SYMBOLS), 0600) | mkfifo(scratch_path(DOWNS), 0600), 0);
	assert_string_equal(check_as("cn1", STATE_WRITE), "");
	start_node(LIMIT ", checks: {deadline: {quick: 2s}}");
	assert_int_equal(mkfifo(scratch_path(SYMBOLS), 0600), 0);
	assert_string_equal(check_as("cn1", STATE_WRITE), "unknown probe-timeout mlx5_0:1");
}

static void counters_past_the_most_that_are_read_never_pass_silently(NO_STATE)
{
	const char *limits = "";

	for (int i = 0; i < MOST_COUNTERS; i++)
		limits = formatted("%sc%d: 1/h, ", limits, i);
	start_node(formatted("counters: {%s}", limits));
	for (int i = 0; i < MOST_COUNTERS; i++)
		scratch_write(formatted(PORT "hw_counters/c%d", i), "0");
	assert_string_equal(check_as("cn1", STATE_WRITE), UNTOLD);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_named_counter_is_found_in_any_folder_and_case),
		TEST(a_counter_that_a_job_can_raise_only_warns),
		TEST(a_failed_read_is_unknown_and_keeps_the_history),
		TEST(a_saturated_counter_tells_only_how_it_got_there),
		TEST(another_card_or_a_reloaded_driver_starts_anew),
		TEST(only_the_prolog_stores_samples_and_only_for_its_node),
		TEST(a_link_that_is_active_at_every_look_but_keeps_dropping_flaps),
		TEST(only_another_card_or_a_repair_clears_the_flaps),
		TEST(one_drop_shows_to_later_checks_too),
		TEST(the_default_for_flaps_is_the_same_when_written_out),
		TEST(another_limit_for_flaps_needs_the_counter),
		TEST(a_link_that_settles_during_boot_does_not_flap),
		TEST(on_ethernet_a_flap_is_two_changes_of_carrier),
		TEST(only_watched_counters_are_read_and_a_hang_is_a_timeout),
		TEST(counters_past_the_most_that_are_read_never_pass_silently),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
