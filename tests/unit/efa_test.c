/* The SRD loopback, through whole checks of a node with one EFA device. */
#include <dlfcn.h>
#include <errno.h>

#include "policy/pairs/pair_test.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"
#include "util/clock.h"

enum { READS = IBV_ACCESS_REMOTE_READ, READS_AND_WRITES = READS | IBV_ACCESS_REMOTE_WRITE };

static bool has_libefa;

/* The linker's --wrap gives these their names. */
void *open_real(const char *name, int flags) __asm__("__real_dlopen");
void *open_double(const char *name, int flags) __asm__("__wrap_dlopen");
struct state scratch_records(const char *node) __asm__("__wrap_state_of_records");

struct state scratch_records(const char *node)
{
	return (struct state){STATE_WRITE, scratch_path("records"), node};
}

void *open_double(const char *name, int flags)
{
	return has_libefa && text_equal(name, "libefa.so.1") ? open_real(NULL, flags) : NULL;
}

static void start(unsigned remote_access)
{
	live_node_start();
	verbs_become_efa(remote_access);
	has_libefa = true;
	scratch_write("sys/class/infiniband/mlx5_0/ports/1/link_layer", "Unknown\n");
	scratch_link("sys/class/infiniband/mlx5_0/device/driver", "efa");
	live_node_policy("export: []");
}

struct seen {
	const char *findings, *detail;
	enum probe_outcome outcome;
	size_t rc_rails;
};

static struct seen check_node(void)
{
	struct quick_request request = live_node_request();
	struct quick_check check;
	struct rail rails[MOST_RAILS];

	request.retries_middleware = true;
	clock_sleep_ms(2);
	quick_prepare(&check, scratch_path("policy.yaml"), request.node);
	quick_run(&check, &request);
	quick_remember_pass(&check, &request.state);

	struct export_inputs inputs = quick_inputs(&check);
	struct seen seen = {findings_text(&check.judgement.findings),
			    formatted("%s", check.facts.ports->loopback.detail),
			    check.facts.ports->loopback.outcome, rails_of_node(&inputs, &check.variables, rails)};

	quick_free(&check);
	return seen;
}

static void each_generation_moves_bytes_in_the_ways_that_it_has(NO_STATE)
{
	static const struct {
		unsigned access;
		const char *transfers;
	} rows[] = {
		{0, "SEND 1, SEND 8928"},
		{READS, "SEND 1, SEND 8928, READ 1, READ 1048576"},
		{READS_AND_WRITES, "SEND 1, SEND 8928, READ 1, READ 16384, WRITE 1, WRITE 1048576"},
	};

	foreach (rows) {
		start(row->access);

		struct seen seen = check_node();

		expect_text(row->transfers, seen.findings, "");
		expect_number(row->transfers, seen.outcome, PROBE_PASSED);
		expect_text(row->transfers, verbs->transfers, row->transfers);
		expect_text(row->transfers, verbs->refusal, NULL);
		expect_number("objects that are left", verbs->live_objects, 0);
		expect_number("rails for the tests between nodes, which need RC", (int64_t)seen.rc_rails, 0);
	}
}

static void a_failure_only_warns_until_it_has_passed_once(NO_STATE)
{
	static const struct {
		struct verbs_trouble trouble;
		const char *call, *detail;
	} rows[] = {
		{{FAULT_CORRUPT, IBV_WR_RDMA_WRITE, 2, 2},
		 NULL,
		 "SRD WRITE of 1048576 bytes: wrong data at byte 1048575"},
		{{FAULT_NO_DATA, IBV_WR_RDMA_READ, 1, 2}, NULL, "SRD READ of 1 bytes: wrong data at byte 0"},
		{{FAULT_ERROR_COMPLETION, IBV_WR_SEND, 1, 2}, NULL, "(EFA status 2)"},
		{{0}, "efadv_create_qp_ex", "efadv_create_qp_ex: Input/output error"},
		{{0}, "ibv_create_ah", "ibv_create_ah: Input/output error"},
	};

	foreach (rows) {
		start(READS_AND_WRITES);
		/* A short deadline is a short wait for a WRITE's bytes. */
		scratch_write("policy.yaml",
			      "{version: 1, checks: {deadline: {quick: 5s}}, groups: [{ports: [{}], export: []}]}");
		for (int has_passed = 0; has_passed <= 1; has_passed++) {
			verbs->trouble = row->trouble;
			verbs->failing_call = row->call;
			verbs->failing_errno = EIO;

			struct seen seen = check_node();

			expect_text(row->detail, seen.findings,
				    has_passed ? "fail verbs-transfer mlx5_0:1" : "warn verbs-transfer mlx5_0:1");
			expect_part(row->detail, seen.detail, row->detail);
			verbs->failing_call = NULL;
			expect_text("mended", check_node().findings, "");
			expect_number("objects that are left", verbs->live_objects, 0);
		}
	}
}

static void a_security_group_drains_nothing(NO_STATE)
{
	start(READS);
	expect_text("sound", check_node().findings, "");
	verbs->efa.is_cut_off = true;

	struct seen seen = check_node();

	expect_text("cut off", seen.findings, "unknown internal mlx5_0:1");
	expect_part("cut off", seen.detail, "security group");
}

static void without_the_library_the_device_is_only_opened(NO_STATE)
{
	start(READS);
	has_libefa = false;

	struct seen seen = check_node();

	expect_text("findings", seen.findings, "");
	expect_number("outcome", seen.outcome, PROBE_UNSUPPORTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_generation_moves_bytes_in_the_ways_that_it_has),
		TEST(a_failure_only_warns_until_it_has_passed_once),
		TEST(a_security_group_drains_nothing),
		TEST(without_the_library_the_device_is_only_opened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
