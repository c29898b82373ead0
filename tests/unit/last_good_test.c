/* What a node makes of a policy that has changed, or is broken, since it last passed. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/stable_policy.h"
#include "probe/ucx/trial.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"

#define PORT "sys/class/infiniband/mlx5_0/ports/1/"
#define SECOND "sys/class/infiniband/mlx5_1/ports/1/"
#define KEPT "records/cn1.last-good.yaml"
#define ANY "ports: [{}]"
#define GIVEN " NCCL_IB_HCA==mlx5_0:1 "

/* 2020-09-13 12:26 UTC */
enum { LONG_AGO = 1600000000 };

struct state scratch_records(const char *node) __asm__("__wrap_state_of_records");

/* A child may not return to say that it was there, so it leaves a mark. */
struct state scratch_records(const char *node)
{
	scratch_write("disk-was-touched", "");
	return (struct state){STATE_WRITE, scratch_path("records"), node};
}

static bool was_disk_touched(void)
{
	return unlink(scratch_path("disk-was-touched")) == 0;
}

static void write_text(const char *text)
{
	scratch_write("policy.yaml", text);
	utimensat(AT_FDCWD, scratch_path("policy.yaml"), (struct timespec[]){{LONG_AGO, 0}, {LONG_AGO, 0}}, 0);
}

static void write_policy(const char *keys)
{
	write_text(formatted("{version: 1, checks: {deadline: {quick: 60s, ucx: 60s}}, groups: [{%s%s}]}",
			     strstr(keys, "ucx") ? "" : "export: nccl, ", keys));
}

static const char *settings_of(const struct quick_check *check)
{
	const char *text = " ";

	for (size_t i = 0; i < check->variables.count; i++)
		text = formatted("%s%s=%s ", text, check->variables.items[i].name, check->variables.items[i].value);
	return text;
}

struct outcome {
	const char *findings, *message, *settings;
	enum mode mode;
	bool is_on_last_good;
};

static struct outcome run_job_on(const char *sysroot)
{
	struct quick_request request = live_node_request();
	struct quick_check check;

	request.sysroot = sysroot;
	request.state.folder = scratch_path("run/");
	policy_load_stable(&check, scratch_path("policy.yaml"), "cn1");
	quick_run(&check, &request);
	quick_conclude(&check, LEVEL_QUICK);
	quick_remember_pass(&check, &request.state);

	const struct finding *worst = findings_worst(&check.judgement.findings);
	struct outcome job = {findings_text(&check.judgement.findings),
			      formatted("%s", worst ? worst->message : ""), settings_of(&check),
			      check.settings->mode, check.is_on_last_good_policy};

	quick_free(&check);
	return job;
}

static struct outcome run_job(void)
{
	return run_job_on(NULL);
}

static void reboot(void)
{
	static int boots;

	assert_int_equal(rename(scratch_path("run"), scratch_path(formatted("run%d", boots++))), 0);
}

static void pass_under(const char *keys)
{
	live_node_start();
	scratch_write(PORT "rate", "200 Gb/sec (4X HDR)");
	scratch_write(PORT "pkeys/0", "0xffff");
	scratch_write("sys/class/infiniband/mlx5_0/fw_ver", "20.31.1014");
	scratch_write("sys/module/ib_core/initstate", "live");
	write_policy(keys);
	expect_text(keys, run_job().findings, "");
}

static void a_finding_that_only_the_new_policy_makes_stops_no_job(NO_STATE)
{
	static const char *const rows[][3] = {
		{ANY, "ports: [{count: 3}]", "drain port-missing"},
		{ANY, "ports: [{rate: 400}]", "drain port-rate mlx5_0:1"},
		{ANY, "ports: [{pkey: 0x8002}]", "drain pkey mlx5_0:1"},
		{ANY, "ports: [{firmware: 20.99.1}]", "drain firmware mlx5_0:1"},
		{ANY ", stack: {modules: [ib_core]}", ANY ", stack: {modules: [absent, ib_core]}", "drain module"},
		{"ports: []", "ports: [{rate: 400}]", "drain port-rate mlx5_0:1"},
		{"ports: [{rate: 400}], severity: {port-rate: ignore}", "ports: [{rate: 400}]",
		 "drain port-rate mlx5_0:1"},
	};

	setenv("TZ", "UTC", 1);
	tzset();
	foreach (rows) {
		pass_under((*row)[0]);
		write_policy((*row)[1]);
		for (int job_number = 0; job_number < 3; job_number++) {
			if (job_number == 2)
				reboot();

			struct outcome job = run_job();

			expect_text((*row)[1], job.findings, (*row)[2]);
			expect_part((*row)[1], job.message, "; the policy changed on 2020-09-13 at 12:26");
			expect_part((*row)[1], job.settings, GIVEN);
		}
	}
}

static void a_real_fault_after_the_change_still_fails(NO_STATE)
{
	pass_under("ports: [{rate: 200}]");
	write_policy("ports: [{rate: 400, count: 3}]");
	expect_text("before", run_job().findings, "drain port-rate mlx5_0:1; drain port-missing");
	scratch_write(PORT "rate", "100 Gb/sec (4X EDR)");
	expect_text("slow", run_job().findings, "fail port-rate mlx5_0:1; drain port-missing");
	scratch_write(PORT "state", "1: DOWN");
	expect_text("down", run_job().findings, "fail port-down mlx5_0:1; drain port-missing");
	assert_null(strstr(run_job().message, POLICY_CHANGED));
	scratch_write(PORT "state", "4: ACTIVE");
	write_policy("ports: [{count: 3}]");
	scratch_write(PORT "rate", "200 Gb/sec (4X HDR)");
	verbs->has_provider = false;
	expect_text("unopened", run_job().findings, "fail verbs-open mlx5_0:1; drain port-missing");
}

static void counters_are_compared_whatever_their_place_in_the_list(NO_STATE)
{
	static const char *const rows[][2] = {{"50", "drain link-errors mlx5_0:1"},
					      {"500", "fail link-errors mlx5_0:1"}};

	foreach (rows) {
		pass_under(ANY);
		scratch_write(PORT "counters/symbol_error", "0");
		scratch_write(PORT "counters/port_rcv_errors", "0");
		write_policy(ANY ", counters: {symbol_error: 120/h}");
		run_job();
		write_policy(ANY ", counters: {port_rcv_errors: 1/h, symbol_error: 10/h}");
		scratch_write(PORT "counters/symbol_error", (*row)[0]);
		expect_text((*row)[0], run_job().findings, (*row)[1]);
	}
}

static void a_port_that_only_the_old_policy_reads_counts_too(NO_STATE)
{
	live_node_start();
	scratch_write(SECOND "link_layer", "InfiniBand");
	scratch_write(SECOND "state", "1: DOWN");
	write_policy("ports: [{count: 1}]");
	expect_text("a spare", run_job().findings, "");
	write_policy("ports: [{match: {name: mlx5_1}}]");
	expect_text("the wrong port", run_job().findings, "drain port-down mlx5_1:1");
}

static void no_port_becomes_a_spare_for_a_wrong_value(NO_STATE)
{
	pass_under(ANY);
	scratch_write(SECOND "link_layer", "InfiniBand");
	scratch_write(SECOND "state", "4: ACTIVE");
	scratch_write(SECOND "rate", "200 Gb/sec (4X HDR)");
	write_policy("ports: [{count: 1, rate: 400}]");
	expect_part("settings", run_job_on(scratch_folder()).settings, "=mlx5_0:1,mlx5_1:1 ");
}

static const char *with_ucx(const char *variant, const char *more_keys)
{
	double_path(formatted("ucx-%s/libucp.so.0", variant));
	return formatted(ANY ", ucx: {libraries: [%s]}%s", scratch_path(formatted("doubles/ucx-%s", variant)),
			 more_keys);
}

static void ucx_is_tried_under_both_policies(NO_STATE)
{
	live_node_start();
	write_policy(with_ucx("pass", ""));
	expect_text("first", run_job().findings, "");
	write_policy(with_ucx("corrupt", ""));

	struct outcome job = run_job();

	expect_text("a wrong build", job.findings, "drain ucx mlx5_0:1");
	assert_null(strstr(job.settings, "UCX_"));
	assert_int_equal(rename(double_path("ucx-corrupt/libucp.so.0"), double_path("ucx-pass/libucp.so.0")), 0);
	write_policy(with_ucx("pass", ", name: renamed"));
	expect_text("a build that broke", run_job().findings, "fail ucx mlx5_0:1");
}

static void a_node_that_has_fallen_out_of_every_group_stops_no_job(NO_STATE)
{
	pass_under(ANY);
	write_text("{version: 1, severity: {no-group: fail}, groups: [{nodes: other, ports: []}]}");
	assert_string_equal(run_job().findings, "drain no-group");
}

static void only_a_pass_is_kept_and_only_a_change_touches_the_disk(NO_STATE)
{
	struct stat status;

	live_node_start();
	write_policy("ports: [{count: 3}]");
	expect_text("never passed", run_job().findings, "fail port-missing");
	assert_int_equal(stat(scratch_path(KEPT), &status), -1);
	pass_under(ANY);
	assert_true(was_disk_touched());
	assert_int_equal(stat(scratch_path(KEPT), &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	run_job();
	scratch_write(PORT "state", "1: DOWN");
	expect_text("the same policy", run_job().findings, "fail port-down mlx5_0:1");
	assert_false(was_disk_touched());
	reboot();
	expect_text("after a reboot", run_job().findings, "fail port-down mlx5_0:1");
}

static void a_disk_that_cannot_be_written_is_not_tried_by_every_job(NO_STATE)
{
	live_node_start();
	scratch_write("records", "no folder");
	write_policy(ANY);
	run_job();
	assert_true(was_disk_touched());
	assert_string_equal(run_job().findings, "");
	assert_false(was_disk_touched());
}

static void the_last_good_policy_serves_for_one_that_cannot_be_used(NO_STATE)
{
	enum { MISTYPED, MISSING, OPEN_TO_GROUP };

	for (int how = MISTYPED; how <= (geteuid() == 0 ? OPEN_TO_GROUP : MISSING); how++) {
		pass_under(ANY ", env: {UCX_IB_TRAFFIC_CLASS: 106}");
		reboot();
		if (how == MISTYPED)
			write_policy("prots: []");
		else if (how == MISSING)
			unlink(scratch_path("policy.yaml"));
		else
			assert_int_equal(chown(scratch_path("policy.yaml"), 0, 1) |
						 chmod(scratch_path("policy.yaml"), 0664),
					 0);

		struct outcome job = run_job();

		expect_text("findings", job.findings, "unknown policy");
		expect_part("message", job.message, "the last good policy serves");
		expect_part("settings", job.settings, GIVEN "UCX_IB_TRAFFIC_CLASS=106 ");
		expect_number("mode", job.mode, MODE_EXPORT);
		expect_number("flag", job.is_on_last_good, true);
	}
	pass_under(ANY ", mode: observe, env: {A: b}");
	write_policy("prots: []");
	assert_null(strstr(run_job().settings, "A=b"));
}

static void a_copy_that_is_damaged_or_open_to_others_is_no_policy(NO_STATE)
{
	struct stat status;

	for (int is_cut = geteuid() != 0; is_cut <= 1; is_cut++) {
		pass_under(ANY);
		write_text("version: 1\ngroups:\n- ports: []\n  env: {A: b}\n");
		run_job();
		write_policy("prots: []");
		assert_true(run_job().is_on_last_good);
		stat(scratch_path(KEPT), &status);
		assert_int_equal(
			is_cut ? truncate(scratch_path(KEPT), status.st_size - (off_t)strlen("  env: {A: b}\n"))
			       : chmod(scratch_path(KEPT), 0666),
			0);
		assert_false(run_job().is_on_last_good);
	}
}

static void the_sites_values_alone_need_no_probe(NO_STATE)
{
	static const char *const rows[][2] = {
		{ANY ", env: {A: c}", " A=c "}, {"prots: []", " A=b "}, {ANY ", mode: off, env: {A: c}", " "}};

	foreach (rows) {
		struct quick_check check;

		pass_under(ANY ", env: {A: b}");
		write_policy((*row)[0]);
		policy_load_stable(&check, scratch_path("policy.yaml"), "cn1");
		quick_site_env_only(&check);
		expect_text((*row)[0], settings_of(&check), (*row)[1]);
		expect_number("opens", verbs->opens, 1);
		quick_free(&check);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(a_finding_that_only_the_new_policy_makes_stops_no_job),
		TEST(a_real_fault_after_the_change_still_fails),
		TEST(counters_are_compared_whatever_their_place_in_the_list),
		TEST(a_port_that_only_the_old_policy_reads_counts_too),
		TEST(no_port_becomes_a_spare_for_a_wrong_value),
		TEST(ucx_is_tried_under_both_policies),
		TEST(a_node_that_has_fallen_out_of_every_group_stops_no_job),
		TEST(only_a_pass_is_kept_and_only_a_change_touches_the_disk),
		TEST(a_disk_that_cannot_be_written_is_not_tried_by_every_job),
		TEST(the_last_good_policy_serves_for_one_that_cannot_be_used),
		TEST(a_copy_that_is_damaged_or_open_to_others_is_no_policy),
		TEST(the_sites_values_alone_need_no_probe),
	};

	/* A trial is this program, started afresh. */
	if (argc > 1 && text_equal(argv[1], UCX_TRIAL_COMMAND))
		return ucx_trial_main(argc - 1, argv + 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
