/* A rail test on the verbs double. Where its line echoes, it is its own partner, and addresses itself as one. */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "probe/pair/partner.h"
#include "probe/pair/rail_test.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { LARGEST_BYTES = 100000, ALL_WORDS = 100 };

static struct port_facts port;

static void start_on(uint8_t link_layer)
{
	verbs_reset(link_layer);
	port = node_from(link_layer == IBV_LINK_LAYER_ETHERNET ? "roce" : "ok")->ports[0];
}

static bool leads = true;

static void run_in_child(void *context, int out)
{
	struct rail_test_plan plan = {.port = &port,
				      .line = CHILD_EXTRA_FD,
				      .mtu_bytes = 1024,
				      .largest_bytes = LARGEST_BYTES,
				      .timeout_ms = *(int64_t *)context,
				      .leads = leads};
	struct direction direction = rail_test_run(&plan);

	file_write_all(out, &direction, sizeof(direction));
}

static struct direction result_of(struct child *child)
{
	struct direction direction;

	child_await(child, 1, clock_now_ms() + 60000);
	assert_int_equal(child->length, sizeof(direction));
	memcpy(&direction, child->output, sizeof(direction));
	child_free(child);
	expect_text("refusal", verbs->refusal, NULL);
	return direction;
}

/* The partner leaves after so many messages. */
static struct direction run_rail_test(int messages)
{
	int64_t timeout_ms = verbs->trouble.fault == FAULT_NO_COMPLETION ? 20 : 60000;
	char message[PARTNER_MOST_BYTES];
	struct child child;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	child_start_with(&child, run_in_child, &timeout_ms, ends[1]);
	close(ends[1]);
	for (size_t size; messages-- > 0 && (size = partner_receive(ends[0], message, sizeof(message)));)
		partner_send(ends[0], message, size);
	close(ends[0]);
	return result_of(&child);
}

static void writes_both_sides_of_each_mtu_and_measures(NO_STATE)
{
	static const uint8_t link_layers[] = {IBV_LINK_LAYER_INFINIBAND, IBV_LINK_LAYER_ETHERNET};

	foreach (link_layers) {
		start_on(*row);

		struct direction direction = run_rail_test(ALL_WORDS);

		expect_number(direction.detail, direction.outcome, PROBE_PASSED);
		expect_number("largest", direction.good_bytes, LARGEST_BYTES);
		expect_part(
			"sizes", verbs->transfers,
			"WRITE 1, WRITE 256, WRITE 257, WRITE 512, WRITE 513, WRITE 1024, WRITE 1025, WRITE 2048, "
			"WRITE 2049, WRITE 4096, WRITE 4097, WRITE 16384, WRITE 65536, WRITE 100000, ");
		assert_true(direction.kbps > 0 && direction.latency_ns >= 0);
	}
}

static void says_which_size_failed_and_which_was_the_last_good(NO_STATE)
{
	static const struct {
		enum verbs_fault fault;
		const char *detail;
	} rows[] = {
		{FAULT_CORRUPT, "WRITE of 2048 bytes: wrong data"},
		{FAULT_NO_DATA, "WRITE of 2048 bytes: wrong data"},
		{FAULT_NO_COMPLETION, "WRITE of 2048 bytes: no completion"},
		{FAULT_ERROR_COMPLETION, "WRITE of 2048 bytes: "},
	};

	foreach (rows) {
		start_on(IBV_LINK_LAYER_INFINIBAND);
		verbs->trouble = (struct verbs_trouble){row->fault, IBV_WR_RDMA_WRITE, 1500, 1};

		struct direction direction = run_rail_test(ALL_WORDS);

		expect_number(row->detail, direction.outcome, PROBE_FAILED);
		expect_number(row->detail, direction.good_bytes, 1025);
		expect_part(row->detail, direction.detail, row->detail);
	}
}

static void a_failure_proves_nothing_if_the_partner_has_left(NO_STATE)
{
	for (int messages = 0; messages < 4; messages++) {
		start_on(IBV_LINK_LAYER_INFINIBAND);
		verbs->trouble = (struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_RDMA_WRITE, 1, 1};
		expect_number(formatted("after %d messages", messages), run_rail_test(messages).outcome,
			      PROBE_NOT_RUN);
	}
}

static void run_healthy_end(void *context, int out)
{
	static struct verbs_double own;

	own = *verbs;
	own.trouble.times = 0;
	verbs = &own;
	run_in_child(context, out);
}

/* Two processes, of which only the first has the trouble. In between, this does what their agents would. */
static void run_both_ends(bool first_leads, struct direction from[2])
{
	int64_t timeout_ms = verbs->trouble.fault == FAULT_NO_COMPLETION ? 20 : 60000;
	char message[PARTNER_MOST_BYTES];
	struct pollfd lines[2];
	struct child children[2];

	verbs->has_cable = true;
	for (int end = 0; end < 2; end++) {
		int ends[2];

		assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
		leads = first_leads == (end == 0);
		child_start_with(&children[end], end ? run_healthy_end : run_in_child, &timeout_ms, ends[1]);
		close(ends[1]);
		lines[end] = (struct pollfd){.fd = ends[0], .events = POLLIN};
	}
	leads = true;
	for (size_t size = 1; size && poll(lines, 2, 60000) > 0;) {
		int end = !lines[0].revents;

		if ((size = partner_receive(lines[end].fd, message, sizeof(message))))
			partner_send(lines[size == sizeof(PARTNER_QUIET) ? end : !end].fd, message, size);
	}
	for (int end = 0; end < 2; end++) {
		shutdown(lines[end].fd, SHUT_WR);
		from[end] = result_of(&children[end]);
		close(lines[end].fd);
	}
}

static void a_fault_in_one_direction_fails_only_that_one(NO_STATE)
{
	static const enum verbs_fault faults[] = {FAULT_NONE, FAULT_CORRUPT, FAULT_NO_DATA, FAULT_NO_COMPLETION,
						  FAULT_ERROR_COMPLETION};

	foreach (faults) {
		for (int first_leads = 0; first_leads <= 1; first_leads++) {
			struct direction from[2];

			start_on(IBV_LINK_LAYER_INFINIBAND);
			verbs->trouble = (struct verbs_trouble){*row, IBV_WR_RDMA_WRITE, 1500, 1};
			run_both_ends(first_leads, from);
			expect_number(from[0].detail, from[0].outcome, *row ? PROBE_FAILED : PROBE_PASSED);
			expect_number(from[0].detail, from[0].good_bytes, *row ? 1025 : LARGEST_BYTES);
			expect_number(from[1].detail, from[1].outcome, PROBE_PASSED);
			expect_number(from[1].detail, from[1].good_bytes, LARGEST_BYTES);
			expect_number("timed", from[0].kbps > 0 && from[1].kbps > 0, !*row);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(writes_both_sides_of_each_mtu_and_measures),
		TEST(says_which_size_failed_and_which_was_the_last_good),
		TEST(a_failure_proves_nothing_if_the_partner_has_left),
		TEST(a_fault_in_one_direction_fails_only_that_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
