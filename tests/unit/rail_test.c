/* A rail test on the verbs double. Where its line echoes, it is its own partner, and addresses itself as one. */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "peer/rail_tests.h"
#include "probe/pair/partner.h"
#include "probe/pair/rail_test.h"
#include "tests/doubles/verbs.h"
#include "tests/unit/support.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { LARGEST_BYTES = 100000, ALL_WORDS = 100 };

static struct port_facts port;
static bool leads = true, is_brief, is_across;
static int relayed;

static void start_on(uint8_t link_layer)
{
	leads = true;
	is_brief = is_across = false;
	relayed = 0;
	verbs_reset(link_layer);
	port = node_from(link_layer == IBV_LINK_LAYER_ETHERNET ? "roce" : "ok")->ports[0];
}

static void run_in_child(void *context, int out)
{
	struct rail_test_plan plan = {.port = &port,
				      .line = CHILD_EXTRA_FD,
				      .mtu_bytes = 1024,
				      .largest_bytes = LARGEST_BYTES,
				      .timeout_ms = *(int64_t *)context,
				      .leads = leads,
				      .is_brief = is_brief,
				      .is_across = is_across};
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
static struct direction run_with_timeout(int messages, int64_t timeout_ms)
{
	char message[PARTNER_MOST_BYTES];
	struct child child;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	child_start_with(&child, run_in_child, &timeout_ms, ends[1]);
	close(ends[1]);
	for (size_t size; messages-- > 0 && (size = partner_receive(ends[0], message, sizeof(message)));) {
		relayed += size != sizeof(PARTNER_QUIET);
		partner_send(ends[0], message, size);
	}
	close(ends[0]);
	return result_of(&child);
}

static struct direction run_rail_test(int messages)
{
	return run_with_timeout(messages, verbs->trouble.fault == FAULT_NO_COMPLETION ? 20 : 60000);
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

static void start_briefly(struct verbs_trouble trouble)
{
	start_on(IBV_LINK_LAYER_INFINIBAND);
	is_brief = true;
	leads = false; /* the leader listens first, and an echo would say nothing */
	verbs->trouble = trouble;
}

#define BRIEF_SIZES "WRITE 1, WRITE 256, WRITE 512, WRITE 1024, WRITE 1025"

static void a_brief_test_ends_past_one_packet_and_sends_four_messages(NO_STATE)
{
	start_briefly((struct verbs_trouble){0});

	struct direction direction = run_rail_test(ALL_WORDS);

	expect_number(direction.detail, direction.outcome, PROBE_PASSED);
	expect_number("largest", direction.good_bytes, 1025);
	expect_part("sizes", verbs->transfers, BRIEF_SIZES ", WRITE 8, WRITE 32768, ");
	expect_number("messages", relayed, 4);
	assert_true(direction.kbps > 0 && direction.latency_ns >= 0);

	start_briefly((struct verbs_trouble){0});
	is_across = true;
	expect_number("across", run_rail_test(ALL_WORDS).outcome, PROBE_PASSED);
	expect_text("across", verbs->transfers, BRIEF_SIZES);
}

static void a_brief_test_names_the_largest_packet_that_arrived(NO_STATE)
{
	static const struct {
		enum verbs_fault fault;
		uint32_t from_bytes;
		int32_t good_bytes;
		const char *detail;
	} rows[] = {
		{FAULT_NO_COMPLETION, 1, 0, "WRITE of 1 bytes: no completion"},
		{FAULT_NO_COMPLETION, 600, 512, "WRITE of 1024 bytes: no completion"},
		{FAULT_ERROR_COMPLETION, 600, 512, "WRITE of 1024 bytes: "},
		{FAULT_CORRUPT, 1025, 1024, "WRITE of 1025 bytes: wrong data"},
		{FAULT_NO_DATA, 300, 256, "WRITE of 512 bytes: wrong data"},
		{FAULT_ERROR_COMPLETION, 2000, 1025, "a stream of WRITEs: "},
	};

	foreach (rows) {
		for (int first_leads = 0; first_leads <= 1; first_leads++) {
			struct direction from[2];

			start_briefly(
				(struct verbs_trouble){row->fault, IBV_WR_RDMA_WRITE, row->from_bytes, INT32_MAX});
			run_both_ends(first_leads, from);
			expect_number(row->detail, from[0].outcome, PROBE_FAILED);
			expect_number(row->detail, from[0].good_bytes, row->good_bytes);
			expect_part(row->detail, from[0].detail, row->detail);
			expect_number(from[1].detail, from[1].outcome, PROBE_PASSED);
			assert_true(from[1].kbps > 0);
		}
	}
}

/* With the whole timeout of a day, this would not end. */
static void a_black_hole_for_large_packets_needs_no_full_timeout(NO_STATE)
{
	start_briefly((struct verbs_trouble){FAULT_NO_COMPLETION, IBV_WR_RDMA_WRITE, 600, INT32_MAX});
	expect_number("largest", run_with_timeout(ALL_WORDS, 86400000).good_bytes, 512);
}

static void a_failed_burst_proves_nothing_if_the_partner_has_left(NO_STATE)
{
	/* One of them is its own request for quiet. */
	for (int messages = 0; messages <= 5; messages++) {
		start_briefly((struct verbs_trouble){FAULT_ERROR_COMPLETION, IBV_WR_RDMA_WRITE, 2000, 1});
		expect_number(formatted("after %d messages", messages), run_rail_test(messages).outcome,
			      messages < 5 ? PROBE_NOT_RUN : PROBE_FAILED);
	}
}

enum { RAILS = 3 };

struct node {
	struct rail_tests rail_tests;
	struct channel channel;
};

/* Returns how many messages came from the other node. */
static int serve_once(struct node *node, struct node *other)
{
	struct pollfd watched[RAIL_TEST_DESCRIPTORS];
	int count = 0, timed = 0;

	rail_tests_watch(&node->rail_tests, watched);
	poll(watched, RAIL_TEST_DESCRIPTORS, 1);
	rail_tests_serve(&node->rail_tests, watched, &node->channel);
	for (size_t i = 0; i < RAILS; i++)
		timed += node->rail_tests.has_quiet[i];
	assert_true(timed <= 1);
	for (; channel_receive(&other->channel); count++)
		rail_tests_deliver(&other->rail_tests, &other->channel.header, other->channel.payload);
	return count;
}

static void the_brief_tests_of_a_node_send_together_and_are_timed_in_turn(NO_STATE)
{
	static const struct rail rails[RAILS] = {{.mtu_bytes = 1024}, {.mtu_bytes = 1024}, {.mtu_bytes = 1024}};
	struct quick_check check = {.group = group_from("ports: [{}]"), .facts = {.ports = &port, .port_count = 1}};
	struct start start = {.is_brief = true, .mtu_bytes = NOT_KNOWN, .timeout_ms = 60000, RAILS, {0, 1, 2}};
	struct node nodes[2];
	struct report report;
	int ends[2], writes = 0;

	start_on(IBV_LINK_LAYER_INFINIBAND);
	verbs->has_cable = true;
	verbs->device_count = 2;
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	for (int end = 0; end < 2; end++) {
		nodes[end].rail_tests = (struct rail_tests){&check, rails, .rail_count = RAILS};
		channel_open(&nodes[end].channel, ends[end], 60000);
		start.leads = !end;
		assert_true(rail_tests_start(&nodes[end].rail_tests, 1, &start));
	}
	for (int turn = 0;
	     !rail_tests_have_ended(&nodes[0].rail_tests) || !rail_tests_have_ended(&nodes[1].rail_tests); turn++) {
		int count = serve_once(&nodes[turn % 2], &nodes[!(turn % 2)]);

		assert_true(turn < 60000 && (count == 0 || count == RAILS));
		writes += count > 0;
	}
	expect_number("four messages and the end, from each node", writes, 10);
	for (int end = 0; end < 2; end++) {
		rail_tests_finish(&nodes[end].rail_tests, &report);
		for (size_t i = 0; i < RAILS; i++)
			assert_true(report.directions[i].outcome == PROBE_PASSED && report.directions[i].kbps > 0);
		channel_close(&nodes[end].channel);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(writes_both_sides_of_each_mtu_and_measures),
		TEST(says_which_size_failed_and_which_was_the_last_good),
		TEST(a_failure_proves_nothing_if_the_partner_has_left),
		TEST(a_fault_in_one_direction_fails_only_that_one),
		TEST(a_brief_test_ends_past_one_packet_and_sends_four_messages),
		TEST(a_brief_test_names_the_largest_packet_that_arrived),
		TEST(a_black_hole_for_large_packets_needs_no_full_timeout),
		TEST(a_failed_burst_proves_nothing_if_the_partner_has_left),
		TEST(the_brief_tests_of_a_node_send_together_and_are_timed_in_turn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
