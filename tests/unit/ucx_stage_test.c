/* The UCX stage from the policy to the findings, on doubles of UCX and of the verbs. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/ahead.h"
#include "probe/ucx/trial.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"
#include "util/clock.h"
#include "util/file.h"

#define UCX_FAILS "fail ucx mlx5_0:1"
#define ONE_TRIAL "pass mlx5_0:1 default"
#define DEVICE "sys/class/infiniband/mlx5_0"

enum { JOBS = 4 };

static const char *build(const char *variant)
{
	double_path(formatted("ucx-%s/libucp.so.0", variant));
	return scratch_path(formatted("doubles/ucx-%s", variant));
}

static void use_builds(const char *folders, const char *more_keys)
{
	live_node_policy(formatted("ucx: {libraries: [%s]}, env: {LIBUCP_DOUBLE_LOG: %s}, %s", folders,
				   scratch_path("log"), more_keys));
}

static struct checked check(void)
{
	return live_node_check(live_node_request());
}

static void each_fault_is_told_in_ucxs_own_words(NO_STATE)
{
	static const struct {
		const char *variant, *deadline, *findings, *message;
		bool exports;
	} rows[] = {
		{"pass", "60s", "", "", true},
		{"gpus", "60s", "", "", true},
		{"old-release", "60s", "", "", true},
		{"other-port", "60s", UCX_FAILS, "no RDMA lane on mlx5_0:1", false},
		{"no-lanes", "60s", "unknown internal mlx5_0:1", "could not tell whether UCX has a lane", false},
		{"wrong-stack", "60s", UCX_FAILS, "ibv_query_device(mlx5_0) returned 38: Protocol not supported",
		 false},
		{"tcp-only", "60s", UCX_FAILS, "no RDMA lane on mlx5_0:1", false},
		{"corrupt", "60s", UCX_FAILS, "1048576 bytes arrived with wrong data", false},
		{"stall", "9s", UCX_FAILS, "8 bytes saw no completion", false},
		{"abort", "60s", UCX_FAILS, "Assertion `max_inline", false},
		{"never-installed", "60s", UCX_FAILS, "No such file", false},
		{"no-memory", "60s", "unknown internal mlx5_0:1", "Cannot allocate memory", false},
		{"hang", "1s", "unknown probe-timeout mlx5_0:1", "ucx-hang", false},
	};

	foreach (rows) {
		live_node_start();
		use_builds(build(row->variant), formatted("checks: {deadline: {ucx: %s}}", row->deadline));

		struct checked checked = check();

		expect_text(row->variant, checked.findings, row->findings);
		expect_part(row->variant, checked.message, row->message);
		expect_number(row->variant, strstr(checked.settings, " UCX_NET_DEVICES=mlx5_0:1 ") != NULL,
			      row->exports);
	}
}

static void every_build_is_opened_and_the_health_check_opens_the_bad_one_again(NO_STATE)
{
	live_node_start();
	use_builds(formatted("%s, %s, %s", build("no-memory"), build("wrong-stack"), build("pass")), "");

	struct checked checked = check();

	assert_string_equal(checked.findings, UCX_FAILS);
	expect_part("message", checked.message, build("wrong-stack"));
	expect_part("first", take_log(), ONE_TRIAL);
	assert_string_equal(check().findings, UCX_FAILS);
	assert_null(strstr(take_log(), "wrong-stack"));
	assert_string_equal(
		live_node_check((struct quick_request){.node = "cn1", .state = live_node_request().state}).findings,
		UCX_FAILS);

	const char *log = take_log();

	expect_part("second", log, "no-memory");
	expect_part("second", log, "wrong-stack");
	assert_null(strstr(log, "pass"));
}

static void expect_trials(const char *when, struct quick_request request, const char *log)
{
	struct checked checked = live_node_check(request);

	expect_text(when, checked.findings, "");
	expect_number(when, checked.ucx.outcome, PROBE_PASSED);
	expect_number(when, checked.ucx.is_reused, !log[0]);
	expect_text(when, take_log(), log);
}

static void a_pass_holds_until_what_it_rests_on_changes(NO_STATE)
{
	live_node_start();

	struct quick_request job = live_node_request(), across_groups = job;

	across_groups.job_nodes = "cn1,old1";
	scratch_link("lib/libucp.so.0", formatted("%s/libucp.so.0", build("pass")));
	use_builds(scratch_path("lib"), "");
	expect_trials("first", job, ONE_TRIAL);
	expect_trials("unchanged", job, "");
	scratch_write("lib/libuct.so.0", "");
	expect_trials("library", job, ONE_TRIAL);
	use_builds(scratch_path("lib"), "name: renamed");
	expect_trials("policy", job, ONE_TRIAL);
	scratch_write(DEVICE "/fw_ver", "20.40.1000");
	expect_trials("firmware", job, ONE_TRIAL);
	assert_int_equal(rename(scratch_path(DEVICE), scratch_path("unloaded")), 0);
	assert_int_equal(mkdir(scratch_path(DEVICE), 0755), 0);
	assert_int_equal(rename(scratch_path("unloaded/ports"), scratch_path(DEVICE "/ports")), 0);
	scratch_write(DEVICE "/fw_ver", "20.40.1000");
	expect_trials("driver loaded again", job, ONE_TRIAL);
	expect_trials("environment", across_groups, "pass mlx5_0:1 2048");
	expect_trials("that environment again", across_groups, "");
}

static enum ahead try_ahead(void)
{
	struct quick_request request = live_node_request();
	struct quick_check check;

	request.end_ms = clock_now_ms() + AMPLE_MS;
	clock_sleep_ms(2);
	quick_prepare(&check, scratch_path("policy.yaml"), request.node);

	enum ahead ahead = ahead_try(&check, &request);

	quick_free(&check);
	return ahead;
}

static void expect_no_job_to_wait(const char *after)
{
	static const char *const node_lists[] = {"cn1", "cn1,old1"};
	struct quick_request job = live_node_request();

	expect_number(after, try_ahead(), AHEAD_PASSED);
	expect_text(after, take_log(), ONE_TRIAL "; pass mlx5_0:1 2048");
	foreach (node_lists) {
		job.job_nodes = *row;
		expect_trials(formatted("%s, on %s", after, *row), job, "");
	}
	job.node_list = NODE_LIST_PARTIAL;
	expect_trials(formatted("%s, with a partial list", after), job, "");

	int opens = verbs->opens;

	expect_number(after, try_ahead(), AHEAD_NOT_DUE);
	expect_number(after, verbs->opens, opens);
}

static void no_job_runs_a_trial_that_could_be_run_ahead_of_it(NO_STATE)
{
	live_node_start();
	scratch_link("lib/libucp.so.0", formatted("%s/libucp.so.0", build("pass")));
	scratch_write(DEVICE "/ports/1/counters/link_downed", "0");
	use_builds(scratch_path("lib"), "");
	expect_no_job_to_wait("a boot");
	use_builds(scratch_path("lib"), "name: renamed");
	expect_no_job_to_wait("a new policy");
	scratch_write("lib/libuct.so.0", "");
	expect_no_job_to_wait("a new UCX");
	scratch_write(DEVICE "/ports/1/counters/link_downed", "1");
	scratch_write(DEVICE "/ports/1/state", "1: DOWN");
	try_ahead();
	expect_text("no link", take_log(), "");
	scratch_write(DEVICE "/ports/1/state", "4: ACTIVE");
	expect_no_job_to_wait("a link that came back");
}

static void a_trial_that_fails_ahead_of_a_job_is_not_held_against_it_nor_soon_repeated(NO_STATE)
{
	live_node_start();
	use_builds(build("corrupt"), "");
	assert_int_equal(try_ahead(), AHEAD_INCOMPLETE);
	assert_string_equal(take_log(), "corrupt mlx5_0:1 default");
	assert_int_equal(try_ahead(), AHEAD_INCOMPLETE);
	assert_string_equal(take_log(), "");
	assert_false(check().ucx.is_reused);

	live_node_start();
	use_builds(build("pass"), "");
	verbs->trouble = (struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_RDMA_WRITE, 1, INT32_MAX};
	try_ahead();
	assert_string_equal(take_log(), "");
	verbs->trouble = (struct verbs_trouble){0};
	expect_text("after a loopback that failed", check().findings, "");
}

static void the_command_line_uses_a_jobs_pass_and_stores_none(NO_STATE)
{
	live_node_start();

	struct quick_request job = live_node_request(), by_hand = job;

	by_hand.state.access = STATE_READ;
	use_builds(build("pass"), "");
	expect_trials("by hand", by_hand, ONE_TRIAL);
	expect_trials("the first job", job, ONE_TRIAL);
	expect_trials("by hand, after a job", by_hand, "");
	assert_int_equal(verbs->opens, 3);
	by_hand.retries_middleware = true;
	expect_trials("--fresh", by_hand, ONE_TRIAL);
}

static void only_a_users_check_sees_the_callers_environment(NO_STATE)
{
	live_node_start();

	struct quick_request of_user = live_node_request();

	of_user.state.access = STATE_READ;
	of_user.is_for_user = true;
	use_builds(build("pass"), "");
	setenv("LD_LIBRARY_PATH", build("wrong-stack"), 1);
	setenv("UCX_RC_PATH_MTU", "512", 1);
	expect_trials("a job", live_node_request(), ONE_TRIAL);
	expect_part("a user", live_node_check(of_user).message, "your UCX: ibv_query_device(mlx5_0) returned 38");
	expect_text("a user", take_log(), "wrong-stack mlx5_0:1 512");
	unsetenv("LD_LIBRARY_PATH");
	unsetenv("UCX_RC_PATH_MTU");
}

static void check_in_child(void *unused, int out)
{
	char outcome = (char)check().ucx.outcome;

	(void)unused;
	file_write_all(out, &outcome, 1);
}

static void checks_that_overlap_share_one_trial(NO_STATE)
{
	struct child jobs[JOBS];

	live_node_start();
	use_builds(build("pass"), "");
	for (size_t i = 0; i < JOBS; i++)
		child_start(&jobs[i], check_in_child, NULL);
	child_await(jobs, JOBS, clock_now_ms() + AMPLE_MS);
	for (size_t i = 0; i < JOBS; i++) {
		expect_number("outcome", jobs[i].length ? jobs[i].output[0] : NOT_KNOWN, PROBE_PASSED);
		child_free(&jobs[i]);
	}
	assert_string_equal(take_log(), ONE_TRIAL);
}

static void a_site_without_ucx_needs_none(NO_STATE)
{
	live_node_start();
	live_node_policy(formatted("env: {LD_AUDIT: %s}", double_path("no_ucx.so")));

	struct checked checked = check();

	assert_string_equal(checked.findings, "");
	assert_int_equal(checked.ucx.outcome, PROBE_ABSENT);
	expect_part("settings", checked.settings, " UCX_NET_DEVICES=mlx5_0:1 ");
}

static void ucx_is_blamed_only_where_it_should_work(NO_STATE)
{
	live_node_start();
	use_builds(build("abort"), "export: nccl");
	expect_text("not exported", check().findings, "");
	use_builds(build("abort"), "");
	verbs->has_provider = false;
	expect_text("no verbs", check().findings, "fail verbs-open mlx5_0:1");
	assert_string_equal(take_log(), "");

	verbs->has_provider = true;
	scratch_link(DEVICE "/device/driver", "../ib_qib");
	use_builds(build("abort"), "checks: {reuse: 0s}");

	struct checked checked = check();

	expect_text("qib", checked.findings, "");
	expect_number("qib", checked.ucx.outcome, PROBE_UNSUPPORTED);
	assert_null(strstr(checked.settings, "UCX_"));
}

static void a_trial_that_cannot_pass_on_a_healthy_node_is_no_fault(NO_STATE)
{
	live_node_start();
	use_builds(build("tcp-only"), "");
	scratch_write("etc/ucx/ucx.conf", "UCX_TLS=tcp,sm\n");
	expect_text("the site's choice of TCP", check().findings, "");

	live_node_start();
	use_builds(build("tcp-only"), "");
	scratch_write(DEVICE "/ports/1/pkeys/0", "0x7fff");
	expect_text("a limited member", check().findings, "");
	assert_null(strstr(check().settings, "UCX_NET_DEVICES"));
}

static void jobs_do_not_wait_again_for_a_trial_that_gave_no_answer(NO_STATE)
{
	live_node_start();
	use_builds(build("hang"), "checks: {deadline: {ucx: 500ms}}");
	expect_text("the first job", check().findings, "unknown probe-timeout mlx5_0:1");
	assert_true(check().ucx.is_reused);
	assert_false(live_node_check((struct quick_request){.node = "cn1", .state = live_node_request().state})
			     .ucx.is_reused);
}

static void a_fault_on_another_port_skips_no_trial_and_a_hang_leaves_no_untried_device(NO_STATE)
{
#define OTHER "sys/class/infiniband/mlx5_1/ports/1/"
	for (int hangs = 0; hangs <= 1; hangs++) {
		live_node_start();
		use_builds(build("pass"), hangs ? "checks: {deadline: {quick: 2s}}" : "");
		scratch_write(OTHER "link_layer", "InfiniBand");
		if (hangs)
			assert_int_equal(mkfifo(scratch_path(OTHER "state"), 0600), 0);
		else
			scratch_write(OTHER "state", "1: DOWN");

		struct checked checked = check();

		expect_text("trials", take_log(), hangs ? "" : ONE_TRIAL);
		expect_number(checked.settings, strstr(checked.settings, " UCX_NET_DEVICES=mlx5_0:1 ") != NULL,
			      !hangs);
	}
}

static void what_is_left_when_a_port_fails_is_tried_again_and_then_reused(NO_STATE)
{
	live_node_start();
	verbs->port_count = 2;
	scratch_write(DEVICE "/ports/2/link_layer", "InfiniBand");
	scratch_write(DEVICE "/ports/2/state", "4: ACTIVE");
	live_node_policy(formatted(
		"ucx: {libraries: [%s]}, env: {LIBUCP_DOUBLE_LOG: %s, LIBUCP_DOUBLE_BAD_PORT: 'mlx5_0:2'}",
		build("pass"), scratch_path("log")));
	for (int job = 0; job < 2; job++) {
		struct checked checked = check();
		const char *log = take_log();

		expect_text("findings", checked.findings, "fail ucx mlx5_0:2");
		expect_part("settings", checked.settings, " UCX_NET_DEVICES=mlx5_0:1 ");
		expect_number(log, (int64_t)strlen(log),
			      job ? 0 : (int64_t)strlen(ONE_TRIAL "; " ONE_TRIAL "; " ONE_TRIAL));
	}
}

static void root_loads_no_build_that_others_can_change(NO_STATE)
{
	static const struct {
		const char *made, *opened;
	} rows[] = {
		{"site/lib/libuct.so.0", "site"},
		{"site/lib/libuct.so.0", "site/lib"},
		{"site/lib/libibverbs.so.1", "site/lib/libibverbs.so.1"},
		{"site/lib/ucx/libuct_ib.so.0", "site/lib/ucx"},
		{"site/lib/ucx/libuct_ib.so.0", "site/lib/ucx/libuct_ib.so.0"},
		{"site/etc/ucx/ucx.conf", "site/etc/ucx/ucx.conf"},
		{"site/lib/libuct.so.0", "doubles/ucx-pass/libucp.so.0"},
		{"site/lib/glibc-hwcaps/x86-64-v3/libucm.so.0", "site/lib/glibc-hwcaps/x86-64-v3"},
		{"more/libcuda.so.1", "more"},
		{"more/tls/x86_64/libcuda.so.1", "more/tls/x86_64/libcuda.so.1"},
		{"verbs/libx-rdmav34.so", "verbs/libx-rdmav34.so"},
	};

	if (geteuid() != 0)
		skip();
	foreach (rows) {
		live_node_start();
		scratch_link("site/lib/libucp.so.0", formatted("%s/libucp.so.0", build("pass")));
		scratch_write(row->made, "");
		assert_int_equal(chmod(scratch_path(row->opened), 0757), 0);
		live_node_policy(formatted("ucx: {libraries: [%s]}, env: {LIBUCP_DOUBLE_LOG: %s, LD_LIBRARY_PATH: "
					   "'/usr/lib:%s', RDMAV_DRIVERS: %s}",
					   scratch_path("site/lib"), scratch_path("log"), scratch_path("more"),
					   scratch_path("verbs/libx")));

		struct checked checked = check();

		expect_text(row->opened, checked.findings, "unknown policy mlx5_0:1");
		expect_part(row->opened, checked.message,
			    formatted("%s, so root refuses", strrchr(formatted("/%s", row->opened), '/')));
		expect_text(row->opened, take_log(), "");
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		TEST(each_fault_is_told_in_ucxs_own_words),
		TEST(every_build_is_opened_and_the_health_check_opens_the_bad_one_again),
		TEST(a_pass_holds_until_what_it_rests_on_changes),
		TEST(no_job_runs_a_trial_that_could_be_run_ahead_of_it),
		TEST(a_trial_that_fails_ahead_of_a_job_is_not_held_against_it_nor_soon_repeated),
		TEST(the_command_line_uses_a_jobs_pass_and_stores_none),
		TEST(only_a_users_check_sees_the_callers_environment),
		TEST(checks_that_overlap_share_one_trial),
		TEST(a_site_without_ucx_needs_none),
		TEST(ucx_is_blamed_only_where_it_should_work),
		TEST(a_trial_that_cannot_pass_on_a_healthy_node_is_no_fault),
		TEST(jobs_do_not_wait_again_for_a_trial_that_gave_no_answer),
		TEST(a_fault_on_another_port_skips_no_trial_and_a_hang_leaves_no_untried_device),
		TEST(what_is_left_when_a_port_fails_is_tried_again_and_then_reused),
		TEST(root_loads_no_build_that_others_can_change),
	};

	/* A trial is this program, started afresh. */
	if (argc > 1 && text_equal(argv[1], UCX_TRIAL_COMMAND))
		return ucx_trial_main(argc - 1, argv + 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
