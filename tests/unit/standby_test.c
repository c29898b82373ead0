/* A device's child stays for the link test, and serves it with the device that it has open. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "check/collect.h"
#include "peer/rail_tests.h"
#include "probe/pair/partner.h"
#include "tests/doubles/live_root.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"
#include "util/clock.h"

enum { DEVICES = 2 };

static struct standbys standbys = {.serve = kind_serve_verbs};
static struct quick_check check;

static void start_node(void)
{
	verbs_reset(IBV_LINK_LAYER_INFINIBAND);
	verbs->device_count = DEVICES;
	scratch_empty();
	for (int i = 0; i < DEVICES; i++) {
		scratch_write(formatted("sys/class/infiniband/mlx5_%d/ports/1/state", i), "4: ACTIVE\n");
		scratch_write(formatted("sys/class/infiniband/mlx5_%d/ports/1/link_layer", i), "InfiniBand\n");
	}
	live_root = scratch_folder();
	check.group = group_from("ports: [{}]");
	check.standbys = &standbys;
}

/* The pause keeps it from sharing the last check's results. */
static void collect(struct standbys *to_keep)
{
	clock_sleep_ms(2);
	free(check.facts.ports);
	collect_facts(&(struct collection){.group = check.group,
					   .state = {STATE_WRITE, scratch_folder(), "cn1"},
					   .started_ms = clock_now_ms(),
					   .deadline_ms = clock_now_ms() + AMPLE_MS,
					   .standbys = to_keep},
		      &check.facts);
	assert_int_equal(check.facts.port_count, DEVICES);
}

/* Each end is its own partner. Returns how often a device was opened for the round. */
static int opens_for_a_round(void)
{
	static const struct rail rail = {.port_index = 1, .mtu_bytes = 1024, .most_latency_ns = NOT_KNOWN};
	struct rail_tests tests = {&check, &rail, .rail_count = 1};
	struct start start = {.is_brief = true, .mtu_bytes = NOT_KNOWN, .timeout_ms = AMPLE_MS, 1, {0}};
	char message[PARTNER_MOST_BYTES];
	struct report report;
	int before = verbs->opens;

	assert_true(rail_tests_start(&tests, 1, &start));
	for (size_t size; (size = partner_receive(tests.lines[0], message, sizeof(message)));)
		partner_send(tests.lines[0], message, size);
	child_await(tests.children, 1, clock_now_ms() + AMPLE_MS);
	rail_tests_finish(&tests, &report);
	expect_number(report.directions[0].detail, report.directions[0].outcome, PROBE_PASSED);
	return verbs->opens - before;
}

static void expect_no_child(void)
{
	standbys_dismiss(&standbys);
	/* On a busy machine, one may have been killed and left. */
	while (wait(NULL) > 0)
		continue;
	assert_int_equal(errno, ECHILD);
}

static void only_the_first_round_is_spared_an_open(NO_STATE)
{
	start_node();
	collect(&standbys);
	expect_number("children that stay", (int)standbys.count, DEVICES);
	expect_number("first round", opens_for_a_round(), 0);
	expect_number("second round", opens_for_a_round(), 1);
	expect_no_child();
}

static void a_child_that_stays_holds_up_no_other_check(NO_STATE)
{
	start_node();
	collect(&standbys);
	collect(NULL);
	for (int i = 0; i < DEVICES; i++)
		expect_number("loopback", check.facts.ports[i].loopback.outcome, PROBE_PASSED);
	expect_number("opens", verbs->opens, 2 * DEVICES);
	collect(&standbys);
	expect_number("after a second look", (int)standbys.count, DEVICES);
	expect_no_child();
}

static void a_child_that_has_died_is_replaced(NO_STATE)
{
	start_node();
	collect(&standbys);
	for (size_t i = 0; i < standbys.count; i++) {
		kill(standbys.items[i].child.pid, SIGKILL);
		waitid(P_PID, (id_t)standbys.items[i].child.pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
	}
	expect_number("opens", opens_for_a_round(), 1);
	expect_no_child();
}

static void the_child_of_a_failing_device_does_not_stay(NO_STATE)
{
	start_node();
	verbs->failing_call = "ibv_alloc_pd";
	verbs->failing_errno = EIO;
	collect(&standbys);
	expect_number("loopback", check.facts.ports[0].loopback.outcome, PROBE_FAILED);
	expect_number("children that stay", (int)standbys.count, 0);
	expect_no_child();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_the_first_round_is_spared_an_open),
		TEST(a_child_that_stays_holds_up_no_other_check),
		TEST(a_child_that_has_died_is_replaced),
		TEST(the_child_of_a_failing_device_does_not_stay),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
