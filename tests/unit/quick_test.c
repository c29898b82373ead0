/* The second look of the quick check, and what it does without slurm.conf. */
#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/collect.h"
#include "controller/config.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"
#include "util/clock.h"

#define STATE "sys/class/infiniband/mlx5_0/ports/1/state"
#define PORT_IS_DOWN "fail port-down mlx5_0:1"

static void (*between_looks)(void), (*after_each_look)(void);
static int looks;
static int64_t longest_ms;
static struct slurm_setup slurm_setup;

/* The linker's --wrap gives these their names. */
void real_collect(const struct collection *collection, struct node_facts *facts) __asm__("__real_collect_facts");
void watched_collect(const struct collection *collection, struct node_facts *facts) __asm__("__wrap_collect_facts");
struct slurm_setup given_setup(const struct state *state) __asm__("__wrap_config_read");

void watched_collect(const struct collection *collection, struct node_facts *facts)
{
	longest_ms = collection->deadline_ms - collection->started_ms;
	real_collect(collection, facts);
	if (looks++ == 0 && between_looks)
		between_looks();
	if (after_each_look)
		after_each_look();
}

struct slurm_setup given_setup(const struct state *state)
{
	(void)state;
	return slurm_setup;
}

static void start(const char *state, void (*change)(void), const char *deadline)
{
	live_node_start();
	live_node_policy(formatted("export: nccl, checks: {deadline: {quick: %s}}", deadline));
	scratch_write(STATE, state);
	between_looks = change;
	after_each_look = NULL;
	looks = 0;
}

static const char *findings_now(void)
{
	return live_node_check(live_node_request()).findings;
}

static void come_up(void)
{
	scratch_write(STATE, "4: ACTIVE");
}

static void hang_port(void)
{
	assert_int_equal(unlink(scratch_path(STATE)), 0);
	assert_int_equal(mkfifo(scratch_path(STATE), 0600), 0);
}

static void hang_survey(void)
{
	assert_int_equal(mkfifo(scratch_path("sys/class/infiniband/mlx5_0/fw_ver"), 0600), 0);
}

static void let_open(void)
{
	verbs->failing_call = NULL;
}

static void a_port_must_be_seen_down_twice(NO_STATE)
{
	static const struct {
		const char *state;
		void (*change)(void);
		const char *deadline, *findings;
		int looks;
	} rows[] = {
		{"4: ACTIVE", NULL, "60s", "", 1},
		{"1: DOWN", NULL, "60s", PORT_IS_DOWN, 2},
		{"1: DOWN", come_up, "60s", "", 2},
		{"2: INIT", come_up, "60s", "", 2},
		{"1: DOWN", hang_port, "2s", "unknown probe-timeout mlx5_0:1", 2},
		{"1: DOWN", hang_survey, "2s", "unknown probe-timeout mlx5_0:1", 2},
	};

	foreach (rows) {
		start(row->state, row->change, row->deadline);
		expect_text(row->state, findings_now(), row->findings);
		expect_number(row->state, looks, row->looks);
	}
}

static void a_device_that_hangs_leaves_time_for_a_second_look_at_another(NO_STATE)
{
	for (int comes_up = 0; comes_up <= 1; comes_up++) {
		start("1: DOWN", comes_up ? come_up : NULL, "4s");
		scratch_write("sys/class/infiniband/mlx5_1/ports/1/link_layer", "InfiniBand");
		assert_int_equal(mkfifo(scratch_path("sys/class/infiniband/mlx5_1/ports/1/state"), 0600), 0);

		const char *findings = findings_now();

		expect_part("the hung one", findings, "unknown probe-timeout mlx5_1:1");
		expect_number(findings, strstr(findings, PORT_IS_DOWN) != NULL, !comes_up);
		expect_number("looks", looks, 2);
		expect_number("the last look's deadline", longest_ms, 4000);
	}
}

static void a_capture_is_looked_at_once_unless_a_hook_acts_on_it(NO_STATE)
{
	for (int is_hook = 0; is_hook <= 1; is_hook++) {
		start("1: DOWN", come_up, "60s");

		struct quick_request request = live_node_request();

		request.sysroot = scratch_folder();
		request.state.access = is_hook ? STATE_WRITE : STATE_NONE;
		expect_text("findings", live_node_check(request).findings, is_hook ? "" : PORT_IS_DOWN);
	}
}

static void a_device_must_fail_to_open_twice(NO_STATE)
{
	for (int recovers = 0; recovers <= 1; recovers++) {
		start("4: ACTIVE", recovers ? let_open : NULL, "60s");
		verbs->failing_call = "ibv_open_device";
		verbs->failing_errno = EIO;
		expect_text("findings", findings_now(), recovers ? "" : "fail verbs-open mlx5_0:1");
		expect_number("opens", verbs->opens, 2);
	}
}

static void only_a_job_reuses_a_second_look_and_a_port_that_is_back_is_seen_at_once(NO_STATE)
{
	start("1: DOWN", NULL, "60s");

	struct quick_request health = live_node_request(), fresh = health;

	health.job_nodes = NULL;
	fresh.retries_middleware = true;
	findings_now();
	expect_text("the second job", findings_now(), PORT_IS_DOWN);
	expect_number("two jobs", looks, 3);
	live_node_check(health);
	live_node_check(fresh);
	expect_number("and two fresh checks", looks, 7);
	come_up();
	expect_text("back", findings_now(), "");
}

static void a_failed_probe_serves_jobs_for_a_while(NO_STATE)
{
	enum { NOTHING, HEALTH_CHECK, LINK_BOUNCES, TIME_PASSES, NODE_BOOTS };

	for (int event = NOTHING; event <= NODE_BOOTS; event++) {
		start("4: ACTIVE", NULL, "60s");
		live_node_policy(event == TIME_PASSES ? "export: nccl, checks: {reuse: 1ms}" : "export: nccl");
		scratch_write("proc/uptime", event == NODE_BOOTS ? "20" : "9000");
		verbs->has_provider = false;
		findings_now();
		verbs->has_provider = true;
		if (event == HEALTH_CHECK)
			live_node_check((struct quick_request){.node = "cn1", .state = live_node_request().state});
		if (event == LINK_BOUNCES)
			scratch_write("sys/class/infiniband/mlx5_0/ports/1/counters/link_downed", "1");
		expect_text(formatted("event %d", event), findings_now(),
			    event == NOTHING ? "fail verbs-open mlx5_0:1" : "");
	}
}

static void what_the_callers_end_cuts_short_is_unknown(NO_STATE)
{
	static const struct {
		const char *state;
		int64_t left_ms;
	} rows[] = {{NULL, 300}, {"1: DOWN", 200}, {"1: DOWN", -1000}};

	foreach (rows) {
		start(row->state ? row->state : "", NULL, "60s");
		if (!row->state)
			hang_port();

		struct quick_request request = live_node_request();

		request.end_ms = clock_now_ms() + row->left_ms;
		expect_part("findings", formatted("%.21s", live_node_check(request).findings),
			    "unknown probe-timeout");
		assert_true(longest_ms <= MAX(row->left_ms, 0));
	}
}

static void come_up_late(void)
{
	if (looks == 4)
		come_up();
}

static void only_a_node_that_boots_waits_for_its_link_and_only_if_asked(NO_STATE)
{
	static const struct {
		const char *uptime;
		bool may_await;
		const char *findings;
	} rows[] = {{"20", true, ""},
		    {"20", false, "fail port-init mlx5_0:1"},
		    {"9000", true, "fail port-init mlx5_0:1"}};

	foreach (rows) {
		start("2: INIT", NULL, "60s");
		after_each_look = come_up_late;
		scratch_write("proc/uptime", row->uptime);

		struct quick_request request = live_node_request();

		request.may_await_link = row->may_await;
		expect_text(row->uptime, live_node_check(request).findings, row->findings);
	}
}

static void an_unread_slurm_conf_is_unknown_only_where_it_matters(NO_STATE)
{
	static const struct {
		const char *job_nodes;
		enum node_list node_list;
		bool is_known;
		const char *findings;
	} rows[] = {
		{"cn1", NODE_LIST_WHOLE_IF_ALLOC, false, "unknown internal"},
		{"cn1", NODE_LIST_WHOLE_IF_ALLOC, true, ""},
		{"cn1,old1", NODE_LIST_WHOLE_IF_ALLOC, false, ""},
		{"cn1", NODE_LIST_WHOLE, false, ""},
		{"cn1", NODE_LIST_PARTIAL, false, ""},
	};

	foreach (rows) {
		start("4: ACTIVE", NULL, "60s");

		struct quick_request request = live_node_request();

		request.job_nodes = row->job_nodes;
		request.node_list = row->node_list;
		slurm_setup = (struct slurm_setup){.is_known = row->is_known, .prologs_see_whole_job = true};
		expect_text(row->job_nodes, live_node_check(request).findings, row->findings);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_port_must_be_seen_down_twice),
		TEST(a_device_that_hangs_leaves_time_for_a_second_look_at_another),
		TEST(a_capture_is_looked_at_once_unless_a_hook_acts_on_it),
		TEST(a_device_must_fail_to_open_twice),
		TEST(only_a_job_reuses_a_second_look_and_a_port_that_is_back_is_seen_at_once),
		TEST(a_failed_probe_serves_jobs_for_a_while),
		TEST(what_the_callers_end_cuts_short_is_unknown),
		TEST(only_a_node_that_boots_waits_for_its_link_and_only_if_asked),
		TEST(an_unread_slurm_conf_is_unknown_only_where_it_matters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
