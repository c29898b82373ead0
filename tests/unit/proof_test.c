/* A probe that has never passed on a node proves nothing against it. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/ucx/trial.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"

#define DEVICE "sys/class/infiniband/mlx5_0/"
#define KEPT "records/cn1.probes.passed"

struct state scratch_records(const char *node) __asm__("__wrap_state_of_records");

struct state scratch_records(const char *node)
{
	scratch_write("disk-was-touched", "");
	return (struct state){STATE_WRITE, scratch_path("records"), node};
}

static bool was_disk_touched(void)
{
	return unlink(scratch_path("disk-was-touched")) == 0;
}

static void start(const char *driver)
{
	live_node_start();
	scratch_link(DEVICE "device/driver", driver);
	live_node_policy("export: nccl, checks: {reuse: 0s}");

	/* The first check after a boot fetches the cables' ends from the disk, whatever it probes. */
	struct quick_request request = live_node_request();

	request.opens_no_device = true;
	live_node_check(request);
	was_disk_touched();
}

static void break_transfers(void)
{
	verbs->trouble = (struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_SEND, 1, 1000};
}

static const char *findings_now(void)
{
	return live_node_check(live_node_request()).findings;
}

static void pass_as_a_prolog(void)
{
	struct quick_request request = live_node_request();
	struct quick_check check;

	quick_prepare(&check, scratch_path("policy.yaml"), request.node);
	quick_run(&check, &request);
	expect_text("pass", findings_text(&check.judgement.findings), "");
	quick_remember_pass(&check, &request.state);
	quick_free(&check);
}

static void reboot_node(void)
{
	assert_int_equal(unlink(scratch_path("cn1.probes.passed")), 0);
}

static const char *ucx_folder(const char *variant)
{
	double_path(formatted("ucx-%s/libucp.so.0", variant));
	return scratch_path(formatted("doubles/ucx-%s", variant));
}

static void a_first_failure_counts_only_on_an_adapter_where_the_probe_is_known_to_work(NO_STATE)
{
	static const char *const rows[][2] = {
		{"mlx5_core", "fail"}, {"hfi1", "fail"}, {"bnxt_en", "warn"}, {"never_heard_of", "warn"}};

	foreach (rows) {
		start((*row)[0]);
		break_transfers();
		expect_text((*row)[0], findings_now(), formatted("%s verbs-transfer mlx5_0:1", (*row)[1]));
		expect_number((*row)[0], was_disk_touched(), text_equal((*row)[1], "warn"));
	}
}

static void a_device_that_does_not_open_fails_on_any_adapter(NO_STATE)
{
	start("never_heard_of");
	verbs->failing_call = "ibv_create_qp";
	verbs->failing_errno = EINVAL;
	expect_text("no queue pair", findings_now(), "warn verbs-transfer mlx5_0:1");
	verbs->has_provider = false;
	expect_text("no provider", findings_now(), "fail verbs-open mlx5_0:1");
}

static void a_pass_outlasts_a_reboot_but_not_the_family_of_the_card(NO_STATE)
{
	start("bnxt_en");
	pass_as_a_prolog();
	assert_true(was_disk_touched());
	pass_as_a_prolog();
	break_transfers();
	expect_text("same boot", findings_now(), "fail verbs-transfer mlx5_0:1");
	assert_false(was_disk_touched());
	reboot_node();
	expect_text("next boot", findings_now(), "fail verbs-transfer mlx5_0:1");
	unlink(scratch_path(DEVICE "device/driver"));
	scratch_link(DEVICE "device/driver", "ice");
	expect_text("another card", findings_now(), "warn verbs-transfer mlx5_0:1");
}

static void only_a_file_of_our_format_holds_passes(NO_STATE)
{
	static const char *const rows[][2] = {
		{"# fabric-check passed probes, format 1\nloopback bnxt_re infiniband\n", "fail"},
		{"# fabric-check passed probes, format 2\nloopback bnxt_re infiniband\n", "warn"},
		{"# fabric-check passed probes, format 1\nloopback bnxt_re infini", "warn"},
		{"", "warn"},
	};

	foreach (rows) {
		start("bnxt_en");
		scratch_write(KEPT, (*row)[0]);
		break_transfers();
		expect_text((*row)[0], findings_now(), formatted("%s verbs-transfer mlx5_0:1", (*row)[1]));
	}
}

static void a_loopback_that_is_known_to_work_is_not_stored(NO_STATE)
{
	start("mlx5_core");
	pass_as_a_prolog();
	assert_int_equal(access(scratch_path(KEPT), F_OK), -1);
}

static void a_ucx_that_no_job_may_use_only_warns_and_exports_nothing(NO_STATE)
{
	static const struct {
		const char *driver;
		bool is_named, lacks_module, has_passed;
		const char *severity;
	} rows[] = {
		{"bnxt_en", .severity = "warn"},
		{"bnxt_en", .is_named = true, .severity = "fail"},
		{"ice", .has_passed = true, .severity = "fail"},
		{"mlx5_core", .severity = "fail"},
		{"mlx5_core", .lacks_module = true, .severity = "warn"},
		{"mlx5_core", .lacks_module = true, .has_passed = true, .severity = "fail"},
	};

	foreach (rows) {
		start(row->driver);
		live_node_policy(formatted("env: {LD_LIBRARY_PATH: %s}", ucx_folder("pass")));
		if (row->has_passed) {
			pass_as_a_prolog();
			reboot_node();
		}
		if (row->lacks_module)
			scratch_write("usr/lib64/libucp.so.0", "");
		live_node_policy(formatted(row->is_named ? "ucx: {libraries: [%s]}" : "env: {LD_LIBRARY_PATH: %s}",
					   ucx_folder("tcp-only")));

		struct checked checked = live_node_check(live_node_request());

		expect_text(row->driver, checked.findings, formatted("%s ucx mlx5_0:1", row->severity));
		expect_text(row->driver, strstr(checked.settings, "UCX_"), NULL);
	}
}

static void a_limited_member_is_spared_the_ucx_trial(NO_STATE)
{
	start("mlx5_core");
	scratch_write(DEVICE "ports/1/pkeys/0", "0x7fff");
	live_node_policy(formatted("ucx: {libraries: [%s]}", ucx_folder("tcp-only")));

	struct checked checked = live_node_check(live_node_request());

	expect_text("findings", checked.findings, "");
	expect_number("trial", checked.ucx.outcome, PROBE_UNSUPPORTED);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(a_first_failure_counts_only_on_an_adapter_where_the_probe_is_known_to_work),
		TEST(a_device_that_does_not_open_fails_on_any_adapter),
		TEST(a_pass_outlasts_a_reboot_but_not_the_family_of_the_card),
		TEST(only_a_file_of_our_format_holds_passes),
		TEST(a_loopback_that_is_known_to_work_is_not_stored),
		TEST(a_ucx_that_no_job_may_use_only_warns_and_exports_nothing),
		TEST(a_limited_member_is_spared_the_ucx_trial),
	};

	if (argc > 1 && text_equal(argv[1], UCX_TRIAL_COMMAND))
		return ucx_trial_main(argc - 1, argv + 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
