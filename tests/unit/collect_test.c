/* When a check opens the device, and when another check's result stands for its own. */
#include <errno.h>
#include <sys/stat.h>

#include "check/collect.h"
#include "policy/job.h"
#include "tests/doubles/live_root.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"
#include "util/clock.h"
#include "util/file.h"

#define DEVICE "sys/class/infiniband/mlx5_0/"

enum { JOBS = 6 };

static void start_node(void)
{
	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	scratch_empty();
	scratch_write(DEVICE "ports/1/state", "4: ACTIVE\n");
	scratch_write(DEVICE "ports/1/link_layer", "InfiniBand\n");
	live_root = scratch_folder();
}

/* The pauses keep it apart from earlier and later results, whose times are whole milliseconds. */
static struct collection new_check(const char *group_keys, bool may_reuse)
{
	struct collection check = {.group = group_from(group_keys),
				   .state = {STATE_WRITE, scratch_folder(), "cn1"},
				   .may_reuse = may_reuse};

	clock_sleep_ms(2);
	check.started_ms = clock_now_ms();
	check.deadline_ms = check.started_ms + AMPLE_MS;
	clock_sleep_ms(2);
	return check;
}

static struct port_facts port_after(struct collection check)
{
	struct node_facts facts;

	collect_facts(&check, &facts);
	assert_int_equal(facts.port_count, 1);

	struct port_facts port = facts.ports[0];

	free(facts.ports);
	return port;
}

static void collect_in_child(void *check, int out)
{
	struct port_facts port = port_after(*(struct collection *)check);
	char outcome = (char)loopback_end(&port.loopback);

	file_write_all(out, &outcome, 1);
}

static void checks_that_overlap_share_one_result(NO_STATE)
{
	static const struct {
		int errno_of_open;
		int outcome;
		int opens;
	} rows[] = {{0, PROBE_PASSED, 1}, {EIO, LOOPBACK_OPEN_FAILED, 1}, {ENOMEM, PROBE_INCONCLUSIVE, JOBS}};

	foreach (rows) {
		start_node();
		verbs->failing_call = row->errno_of_open ? "ibv_open_device" : NULL;
		verbs->failing_errno = row->errno_of_open;

		struct collection check = new_check("ports: [{}]", false);
		struct child jobs[JOBS];

		for (size_t i = 0; i < JOBS; i++)
			child_start(&jobs[i], collect_in_child, &check);
		child_await(jobs, JOBS, check.deadline_ms);
		for (size_t i = 0; i < JOBS; i++) {
			expect_number("outcome", jobs[i].length ? jobs[i].output[0] : NOT_KNOWN, row->outcome);
			child_free(&jobs[i]);
		}
		expect_number(strerror(row->errno_of_open), verbs->opens, row->opens);
	}
}

static void a_pass_is_reused_only_where_allowed_and_nothing_changed(NO_STATE)
{
	static const struct {
		const char *name, *checks, *changed_file, *content;
		bool may_reuse;
		int opens;
	} rows[] = {
		{"one node", "", "unrelated", "", true, 1},
		{"many nodes", "", "unrelated", "", false, 2},
		{"too old", "reuse: 1ms", "unrelated", "", true, 2},
		{"another size", "max_message: 4KiB", "unrelated", "", true, 2},
		{"new firmware", "", DEVICE "fw_ver", "20.40.1000", true, 2},
		{"retrained", "", DEVICE "ports/1/rate", "50 Gb/sec (1X HDR)", true, 2},
	};

	foreach (rows) {
		start_node();
		port_after(new_check("ports: [{}]", true));
		scratch_write(row->changed_file, row->content);

		struct collection check =
			new_check(formatted("ports: [{}], checks: {%s}", row->checks), row->may_reuse);

		expect_number(row->name, port_after(check).loopback.outcome, PROBE_PASSED);
		expect_number(row->name, verbs->opens, row->opens);
	}
}

static void only_a_job_on_one_node_may_reuse(NO_STATE)
{
	assert_true(job_is_on_one_node(&(struct job){.node_count = 1}));
	assert_false(job_is_on_one_node(&(struct job){.node_count = 2}));
	assert_false(job_is_on_one_node(&(struct job){.node_count = 1, .is_heterogeneous = true}));
}

static void a_failure_is_never_reused_and_port_state_is_always_read(NO_STATE)
{
	start_node();
	verbs->has_provider = false;

	struct port_facts unopened = port_after(new_check("ports: [{}]", true));

	assert_int_equal(loopback_end(&unopened.loopback), LOOPBACK_OPEN_FAILED);
	verbs->has_provider = true;
	assert_int_equal(port_after(new_check("ports: [{}]", true)).loopback.outcome, PROBE_PASSED);
	scratch_write(DEVICE "ports/1/state", "1: DOWN\n");
	assert_int_equal(port_after(new_check("ports: [{}]", true)).link.state, PORT_DOWN);
}

static void opens_no_port_that_is_unjudged_or_captured(NO_STATE)
{
	start_node();
	port_after(new_check("ports: [{use: ignore}]", false));
	port_after(new_check("ports: [{match: {name: qib0}}]", false));

	struct collection of_capture = new_check("ports: [{}]", false);

	of_capture.sysroot = scratch_folder();
	assert_int_equal(port_after(of_capture).link.state, PORT_ACTIVE);
	assert_int_equal(verbs->opens, 0);
}

static void a_hang_in_verbs_is_a_timeout_that_keeps_what_sysfs_said(NO_STATE)
{
	start_node();
	verbs->hanging_call = "ibv_reg_mr";

	struct collection check = new_check("ports: [{}]", false);

	check.deadline_ms = check.started_ms + 2000;

	struct port_facts port = port_after(check);

	assert_int_equal(port.attempt.outcome, PROBE_TIMED_OUT);
	assert_int_equal(port.loopback.outcome, PROBE_NOT_RUN);
	assert_true(port_is_active(&port));
}

static void a_port_that_hangs_holds_up_no_other_port_of_its_device(NO_STATE)
{
	start_node();
	verbs->port_count = 3;
	scratch_write(DEVICE "ports/2/link_layer", "InfiniBand\n");
	scratch_write(DEVICE "ports/3/link_layer", "InfiniBand\n");
	scratch_write(DEVICE "ports/3/state", "4: ACTIVE\n");
	assert_int_equal(mkfifo(scratch_path(DEVICE "ports/2/state"), 0600), 0);

	struct collection check = new_check("ports: [{}]", false);
	struct node_facts facts;

	check.deadline_ms = check.started_ms + 2000;
	collect_facts(&check, &facts);
	assert_int_equal(facts.port_count, 3);
	expect_number("first", facts.ports[0].loopback.outcome, PROBE_PASSED);
	expect_number("hung", facts.ports[1].attempt.outcome, PROBE_TIMED_OUT);
	expect_number("third", facts.ports[2].loopback.outcome, PROBE_PASSED);
	expect_number("opens", verbs->opens, 1);
	free(facts.ports);
}

static void the_answers_of_many_ports_do_not_mix_or_wait_for_a_hung_one(NO_STATE)
{
	enum { PORTS = 64, HUNG = 7 };
	struct node_facts facts;

	start_node();
	for (int number = 1; number <= PORTS; number++) {
		scratch_write(formatted(DEVICE "ports/%d/rate", number), formatted("%d Gb/sec (4X)\n", number));
		scratch_write(formatted(DEVICE "ports/%d/link_layer", number), "InfiniBand\n");
		if (number != HUNG)
			scratch_write(formatted(DEVICE "ports/%d/state", number), "4: ACTIVE\n");
	}
	assert_int_equal(mkfifo(scratch_path(formatted(DEVICE "ports/%d/state", HUNG)), 0600), 0);

	struct collection check = new_check("ports: [{}]", false);

	/* Otherwise the kernel would keep each answer whole by itself. */
	assert_true(sizeof(struct port_facts) > PIPE_BUF);
	check.opens_no_device = true;
	check.deadline_ms = check.started_ms + 3000;
	collect_facts(&check, &facts);
	assert_int_equal(facts.port_count, PORTS);
	for (int number = 1; number <= PORTS; number++) {
		const struct port_facts *port = &facts.ports[number - 1];

		expect_text("label", port->label, formatted("mlx5_0:%d", number));
		expect_number(port->label, port->attempt.outcome, number == HUNG ? PROBE_TIMED_OUT : PROBE_PASSED);
		expect_number(port->label, port->link.rate_mbps, number == HUNG ? 0 : number * 1000);
	}
	free(facts.ports);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(checks_that_overlap_share_one_result),
		TEST(a_pass_is_reused_only_where_allowed_and_nothing_changed),
		TEST(only_a_job_on_one_node_may_reuse),
		TEST(a_failure_is_never_reused_and_port_state_is_always_read),
		TEST(opens_no_port_that_is_unjudged_or_captured),
		TEST(a_hang_in_verbs_is_a_timeout_that_keeps_what_sysfs_said),
		TEST(a_port_that_hangs_holds_up_no_other_port_of_its_device),
		TEST(the_answers_of_many_ports_do_not_mix_or_wait_for_a_hung_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
