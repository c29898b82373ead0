/* The full check's messages: how they are framed, and what is refused. */
#include <sys/socket.h>
#include <unistd.h>

#include "peer/messages.h"
#include "peer/rail_tests.h"
#include "tests/unit/support.h"
#include "util/clock.h"

static struct channel near, far;

static void connect_both(void)
{
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	channel_open(&near, ends[0], 1000);
	channel_open(&far, ends[1], 1000);
}

static void close_both(void)
{
	channel_close(&near);
	channel_close(&far);
}

static void a_message_may_arrive_a_byte_at_a_time(NO_STATE)
{
	struct {
		struct header header;
		char text[4];
	} message = {{MESSAGE_PROGRESS, 3, 4, 77}, {'t', 'e', 'x', 't'}};

	connect_both();
	for (size_t i = 0; i < 2 * sizeof(message); i++) {
		assert_int_equal(write(far.fd, (char *)&message + i % sizeof(message), 1), 1);
		assert_int_equal(channel_receive(&near), (i + 1) % sizeof(message) == 0);
	}
	assert_memory_equal(&near.header, &message.header, sizeof(message.header));
	assert_string_equal(near.payload, "text");
	assert_false(channel_await(&near, clock_now_ms() + 1));
	assert_true(near.fd >= 0);
	close_both();
}

static void what_is_queued_arrives_whole_and_in_order(NO_STATE)
{
	static char bytes[MOST_MESSAGE_BYTES + 256];
	static const uint16_t sizes[] = {0, 1, MOST_MESSAGE_BYTES, 0, 500, 4097};
	uint32_t sent = 0;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (char)(i % 251);
	connect_both();
	for (; far.queued < 100000; sent++)
		assert_true(channel_send(&far,
					 (struct header){MESSAGE_RELAY, 0, sizes[sent % COUNT_OF(sizes)], sent},
					 bytes + sent % 256));
	for (uint32_t i = 0; i < sent; i++) {
		while (!channel_receive(&near))
			assert_true(near.fd >= 0 && far.queued && channel_flush(&far));
		assert_int_equal(near.header.number, i);
		assert_int_equal(near.header.length, sizes[i % COUNT_OF(sizes)]);
		assert_memory_equal(near.payload, bytes + i % 256, near.header.length);
	}
	close_both();
}

static void a_channel_closes_on_what_cannot_go_on(NO_STATE)
{
	static const char bytes[MOST_MESSAGE_BYTES + 1];
	struct header largest = {.length = MOST_MESSAGE_BYTES};
	int sent = 0;

	connect_both();
	channel_send(&far, (struct header){.length = sizeof(bytes)}, bytes);
	assert_false(channel_receive(&near));
	expect_number("too large", near.fd, -1);
	assert_false(channel_send(&far, largest, bytes));
	expect_number("nobody to send to", far.fd, -1);

	connect_both();
	assert_int_equal(write(far.fd, &largest, sizeof(largest)), sizeof(largest));
	channel_close(&far);
	assert_false(channel_await(&near, clock_now_ms() + 60000));
	expect_number("cut short", near.fd, -1);

	connect_both();
	while (sent < 10000 && channel_send(&far, largest, bytes))
		sent++;
	expect_number("never read", far.fd, -1);
	close_both();
}

static void a_channel_closes_just_past_its_limits(NO_STATE)
{
	static const char bytes[MOST_MESSAGE_BYTES];
	struct header filling = {.length = MOST_MESSAGE_BYTES - sizeof(filling)};
	int64_t received = 0;

	connect_both();
	while (near.fd >= 0 && received <= MOST_MESSAGES_RECEIVED) {
		assert_int_equal(write(far.fd, bytes, 256), 256);
		while (channel_receive(&near))
			received++;
	}
	expect_number("messages", received, MOST_MESSAGES_RECEIVED);
	expect_number("after one more", near.fd, -1);
	close_both();

	connect_both();
	for (int i = 0; i < MOST_QUEUED_BYTES / MOST_MESSAGE_BYTES; i++)
		assert_true(channel_queue(&far, filling, bytes));
	assert_false(channel_queue(&far, (struct header){0}, NULL));
	close_both();
}

static void no_wait_is_without_end(NO_STATE)
{
	assert_int_equal(message_wait_ms(&(struct header){.number = LONGEST_WAIT_MS - 1}), LONGEST_WAIT_MS - 1);
	assert_int_equal(message_wait_ms(&(struct header){.number = INT32_MAX - 1}), LONGEST_WAIT_MS);
}

static struct header encoded;
static char payload[MOST_MESSAGE_BYTES];

static void encode(enum message_type type, const union message *message)
{
	encoded = (struct header){.type = (uint8_t)type};
	message_write(&encoded, message, payload);
}

static bool is_accepted(enum message_type type, const union message *message, int extra_bytes, union message *read)
{
	encode(type, message);
	encoded.length = (uint16_t)(encoded.length + extra_bytes);
	return message_read(&encoded, payload, read);
}

static const union message sound[] = {
	[MESSAGE_HELLO].hello = {.has_finding = true,
				 .has_drain = 1,
				 .drain_for = {.code = CODE_OFED, .severity = SEVERITY_DRAIN},
				 .rail_count = 1,
				 .rails[0].mtu_bytes = 4096},
	[MESSAGE_PEER_RESULT].peer_result = {0},
	[MESSAGE_START].start = {PAIR_TEST_VERBS, true, true, true, NOT_KNOWN, 1 << 20, 1000, 2, {1, 0}},
	[MESSAGE_REPORT].report = {.direction_count = 2,
				   .directions = {{PROBE_FAILED, 1, 5, 5, ""}, {PROBE_PASSED, 1, 5, 5, ""}}},
	[MESSAGE_END].end = {.lowered_mtu_bytes = 1024},
};

#define WITH(type, member, value)                                                                                  \
#member " " #value, type, offsetof(union message, member), sizeof(sound[0].member), value

static void a_wrong_size_or_a_value_out_of_range_is_refused(NO_STATE)
{
	static const struct {
		const char *name;
		enum message_type type;
		size_t offset, size;
		int32_t value;
	} rows[] = {
		{WITH(MESSAGE_HELLO, hello.rail_count, MOST_RAILS + 1)},
		{WITH(MESSAGE_HELLO, hello.rails[0].mtu_bytes, 1500)},
		{WITH(MESSAGE_HELLO, hello.rails[0].mtu_bytes, 8192)},
		{WITH(MESSAGE_HELLO, hello.drain_for.severity, -1)},
		{WITH(MESSAGE_HELLO, hello.has_finding, 0)},
		{WITH(MESSAGE_HELLO, hello.drain_for.severity, SEVERITY_UNKNOWN)},
		{WITH(MESSAGE_HELLO, hello.drain_for.code, CODE_USER_ENV)},
		{WITH(MESSAGE_START, start.kind, MOST_KINDS - 1)},
		{WITH(MESSAGE_START, start.mtu_bytes, 0)},
		{WITH(MESSAGE_START, start.largest_bytes, 0)},
		{WITH(MESSAGE_START, start.largest_bytes, INT32_MAX)},
		{WITH(MESSAGE_START, start.timeout_ms, 0)},
		{WITH(MESSAGE_START, start.timeout_ms, LONGEST_WAIT_MS + 1)},
		{WITH(MESSAGE_START, start.rail_test_count, MOST_RAILS + 1)},
		{WITH(MESSAGE_REPORT, report.direction_count, MOST_RAILS + 1)},
		{WITH(MESSAGE_REPORT, report.directions[0].outcome, PROBE_ABSENT)},
		{WITH(MESSAGE_REPORT, report.directions[1].outcome, PROBE_FAILED + 1)},
		{WITH(MESSAGE_REPORT, report.directions[0].good_bytes, -1)},
		{WITH(MESSAGE_REPORT, report.directions[1].kbps, -2)},
		{WITH(MESSAGE_REPORT, report.directions[1].latency_ns, INT32_MIN)},
		{WITH(MESSAGE_PEER_RESULT, peer_result.kbps[MOST_RAILS - 1], -2)},
		{WITH(MESSAGE_END, end.lowered_mtu_bytes, 128)},
		{WITH(MESSAGE_END, end.rail_reach.crossing, CROSSING_FAILS + 1)},
		{WITH(MESSAGE_END, end.rail_reach.subnets, SUBNETS_DIFFER + 1)},

	};

	foreach (rows) {
		union message message = sound[row->type], read;

		assert_true(is_accepted(row->type, &message, 0, &read));
		assert_false(is_accepted(row->type, &message, -1, &read));
		assert_false(is_accepted(row->type, &message, 1, &read));
		memcpy((char *)&message + row->offset,
		       row->size == 1 ? (const void *)&(uint8_t){(uint8_t)row->value} : &row->value, row->size);
		expect_number(row->name, is_accepted(row->type, &message, 0, &read), false);
	}
	assert_false(is_accepted(MESSAGE_HELLO, &(union message){.hello.stops_job = 1}, 0, &(union message){0}));
}

#define EXPECT_MADE_SAFE(type, member)                                                                             \
	expect_made_safe(#member, type, offsetof(union message, member), sizeof(sound[0].member))

static void expect_made_safe(const char *row, enum message_type type, size_t offset, size_t size)
{
	union message message = sound[type], read;

	memset((char *)&message + offset, '\n', size);
	assert_true(is_accepted(type, &message, 0, &read));
	expect_number(row, (int64_t)strspn((char *)&read + offset, "?"), (int64_t)size - 1);
	expect_number(row, ((char *)&read)[offset + size - 1], '\0');
}

static void text_is_ended_and_made_printable(NO_STATE)
{
	EXPECT_MADE_SAFE(MESSAGE_HELLO, hello.rails[0].label);
	EXPECT_MADE_SAFE(MESSAGE_HELLO, hello.rails[0].switch_name);
	EXPECT_MADE_SAFE(MESSAGE_HELLO, hello.worst.port);
	EXPECT_MADE_SAFE(MESSAGE_HELLO, hello.worst.observed);
	EXPECT_MADE_SAFE(MESSAGE_HELLO, hello.drain_for.message);
	EXPECT_MADE_SAFE(MESSAGE_REPORT, report.directions[1].detail);
	EXPECT_MADE_SAFE(MESSAGE_END, end.finding.expected);
	EXPECT_MADE_SAFE(MESSAGE_END, end.line);
}

static void a_hello_carries_the_nodes_fault_and_its_time(NO_STATE)
{
	union message sent = sound[MESSAGE_HELLO], read;

	sent.hello.fault = (struct fault){true, true, true, true};
	sent.hello.knows_peer_fault = true;
	sent.hello.tests_left_ms = 7;
	memset(&read, 0, sizeof(read));
	assert_true(is_accepted(MESSAGE_HELLO, &sent, 0, &read));
	assert_memory_equal(&read.hello.fault, &sent.hello.fault, sizeof(struct fault));
	assert_true(read.hello.knows_peer_fault && read.hello.tests_left_ms == 7);
}

static void a_drain_keeps_its_switch_and_what_does_not_travel_is_empty(NO_STATE)
{
	union message sent = sound[MESSAGE_HELLO], read;

	sent.hello.drain_for.cable = (struct cable){"leaf07", "0x1", .switch_port = "12"};
	memset(&read, 'x', sizeof(read));
	assert_true(is_accepted(MESSAGE_HELLO, &sent, 0, &read));
	assert_string_equal(read.hello.drain_for.cable.switch_name, "leaf07");
	assert_string_equal(read.hello.drain_for.cable.switch_port, "12");
	assert_int_equal(read.hello.worst.cable.switch_id[0] | read.hello.drain_for.cable.serial[0], 0);
	assert_false(read.hello.worst.is_known);
}

static void a_direction_that_did_not_pass_has_no_speed(NO_STATE)
{
	union message read;

	assert_true(is_accepted(MESSAGE_REPORT, &sound[MESSAGE_REPORT], 0, &read));
	assert_int_equal(read.report.directions[0].kbps, NOT_KNOWN);
	assert_int_equal(read.report.directions[0].latency_ns, NOT_KNOWN);
}

static void a_start_on_a_rail_that_the_node_lacks_is_refused(NO_STATE)
{
	struct rail_tests rail_tests = {.rail_count = 1};

	assert_false(rail_tests_start(&rail_tests, 1, &sound[MESSAGE_START].start));
	assert_false(rail_tests.is_running);
}

/* If this has to change, so has PROTOCOL_VERSION. */
static void the_bytes_hold_names_and_numbers_of_one_width(NO_STATE)
{
	static const char bytes[] = "\1\0\0\0\0\0\0\0"
				    "\377\377\377\377\377\377\377\377"
				    "\1\0\0\0\0\0\0\0"
				    "peer-path\0warn\0port\0seen\0wanted\0slow\0line\0"
				    "\1\0\0\0\0\0\0\0"
				    "fails\0"
				    "\1\0\0\0\0\0\0\0"
				    "shared";
	struct end end = {.job_is_stopped = true,
			  .a_node_has_no_port = true,
			  .rail_reach = {CROSSING_FAILS, true, SUBNETS_SHARED},
			  .lowered_mtu_bytes = NOT_KNOWN,
			  .has_finding = true,
			  .finding = {CODE_PEER_PATH, SEVERITY_WARN, "port", "seen", "wanted", .message = "slow"},
			  .line = "line"};

	encode(MESSAGE_END, &(union message){.end = end});
	assert_int_equal(PROTOCOL_VERSION, 4);
	assert_int_equal(encoded.length, sizeof(bytes));
	assert_memory_equal(payload, bytes, sizeof(bytes));
}

/* As if another build had sent a name that this one lacks. */
static void misspell(const char *name)
{
	for (char *at; (at = memmem(payload, encoded.length, name, strlen(name)));)
		at[0] = 'X';
}

static void an_unknown_code_drains_nothing_and_an_unknown_kind_is_left_out(NO_STATE)
{
	struct finding finding = {CODE_OFED, SEVERITY_FAIL, .message = "is new"};
	union message sent = sound[MESSAGE_HELLO], read;

	sent.hello.worst = sent.hello.drain_for = finding;
	sent.hello.rails[0].kinds = 3;
	encode(MESSAGE_HELLO, &sent);
	assert_true(message_read(&encoded, payload, &read));
	assert_true(read.hello.has_drain && read.hello.worst.code == CODE_OFED && read.hello.rails[0].kinds == 3);
	misspell("ofed");
	misspell("ucx");
	assert_true(message_read(&encoded, payload, &read));
	assert_false(read.hello.has_drain);
	assert_int_equal(read.hello.rails[0].kinds, BIT(PAIR_TEST_VERBS));
	expect_text("hello", findings_text(&(struct findings){&read.hello.worst, 1}), "unknown internal");
	expect_text("hello", read.hello.worst.message, "is new");

	encode(MESSAGE_END, &(union message){.end = {.lowered_mtu_bytes = NOT_KNOWN, .finding = finding}});
	misspell("ofed");
	assert_true(message_read(&encoded, payload, &read));
	expect_text("end", findings_text(&(struct findings){&read.end.finding, 1}), "unknown internal");
}

#define FILL(text) memset(text, 'x', sizeof(text) - 1)

static void the_most_rails_with_the_longest_texts_fit(NO_STATE)
{
	union message hello = {.hello = {.policy_hash = UINT64_MAX, .rail_count = MOST_RAILS}},
		      report = {.report = {.direction_count = MOST_RAILS}}, read;

	FILL(hello.hello.worst.port), FILL(hello.hello.worst.observed);
	FILL(hello.hello.worst.expected), FILL(hello.hello.worst.message);
	hello.hello.drain_for = hello.hello.worst;
	FILL(hello.hello.drain_for.cable.switch_name), FILL(hello.hello.drain_for.cable.switch_id);
	FILL(hello.hello.drain_for.cable.switch_port);
	for (int32_t i = 0; i < MOST_RAILS; i++) {
		hello.hello.rails[i] = (struct rail){.position = i, .mtu_bytes = 4096, .kinds = UINT32_MAX};
		FILL(hello.hello.rails[i].label);
		FILL(hello.hello.rails[i].switch_name), FILL(hello.hello.rails[i].switch_id);
		report.report.directions[i] = (struct direction){.good_bytes = i};
		FILL(report.report.directions[i].detail);
	}
	assert_true(is_accepted(MESSAGE_HELLO, &hello, 0, &read));
	assert_true(read.hello.policy_hash == UINT64_MAX &&
		    read.hello.rails[MOST_RAILS - 1].position == MOST_RAILS - 1);
	hello.hello.rail_count = MOST_RAILS / 2;
	assert_true(is_accepted(MESSAGE_HELLO, &hello, 0, &read));
	assert_string_equal(read.hello.rails[0].switch_name, hello.hello.rails[0].switch_name);
	assert_true(is_accepted(MESSAGE_REPORT, &report, 0, &read));
	assert_int_equal(read.report.directions[MOST_RAILS - 1].good_bytes, MOST_RAILS - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_message_may_arrive_a_byte_at_a_time),
		TEST(what_is_queued_arrives_whole_and_in_order),
		TEST(a_channel_closes_on_what_cannot_go_on),
		TEST(a_wrong_size_or_a_value_out_of_range_is_refused),
		TEST(text_is_ended_and_made_printable),
		TEST(a_hello_carries_the_nodes_fault_and_its_time),
		TEST(a_drain_keeps_its_switch_and_what_does_not_travel_is_empty),
		TEST(a_direction_that_did_not_pass_has_no_speed),
		TEST(a_channel_closes_just_past_its_limits),
		TEST(no_wait_is_without_end),
		TEST(a_start_on_a_rail_that_the_node_lacks_is_refused),
		TEST(the_bytes_hold_names_and_numbers_of_one_width),
		TEST(an_unknown_code_drains_nothing_and_an_unknown_kind_is_left_out),
		TEST(the_most_rails_with_the_longest_texts_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
