/* What the epilog makes of a job's traffic and error counters, and how it notes a finding on the job. */
#include "check/traffic.h"
#include "policy/epilog_note.h"
#include "tests/unit/support.h"

#define PORT "sys/class/infiniband/mlx5_0/ports/1/"
#define MIB (INT64_C(1) << 20)

static void set_number(const char *path, int64_t number)
{
	scratch_write(path, formatted("%lld\n", (long long)number));
}

static void set_interface(const char *name, int type, int64_t sent, int64_t received)
{
	set_number(formatted("sys/class/net/%s/type", name), type);
	set_number(formatted("sys/class/net/%s/statistics/tx_bytes", name), sent);
	set_number(formatted("sys/class/net/%s/statistics/rx_bytes", name), received);
}

static struct traffic_sample *sample(enum port_use use)
{
	struct port_rule rule = {.use = use};
	struct port_facts port = healthy_port("mlx5_0", 1);
	struct quick_check check = {.facts = {.ports = &port, .port_count = 1},
				    .judgement.ports = &(struct port_judgement){&rule, PORT_WORKING}};

	port.attempt.outcome = PROBE_PASSED;
	for (int tries = 0; tries < 60; tries++) {
		struct traffic_sample *taken =
			traffic_collect(&check, &(struct state){.access = STATE_NONE}, scratch_folder());

		/* It gives up after a second, which a busy machine may take. */
		if (taken)
			return taken;
	}
	fail();
	return NULL;
}

static void only_heavy_traffic_both_ways_beside_idle_ports_is_noted(NO_STATE)
{
	static const struct {
		const char *name, *interface;
		int type;
		int64_t sent_mib, received_mib, port_mib, hours;
		enum port_use use;
		const char *message;
	} rows[] = {
		{"IPoIB", "ib0", 32, 900, 800, 940, 0, USE_JOB,
		 "sent 900 MiB over IPoIB while its RDMA ports stayed idle"},
		{"TCP", "eth0", 1, 900, 800, 1, 0, USE_BOTH,
		 "sent 900 MiB over TCP while its RDMA ports stayed idle"},
		{"RDMA beside IPoIB", "ib0", 32, 900, 800, 1200, 0, USE_JOB, NULL},
		{"RDMA beside TCP", "eth0", 1, 900, 800, 100, 0, USE_JOB, NULL},
		{"writing files", "eth0", 1, 9000, 40, 0, 0, USE_JOB, NULL},
		{"a week of monitoring", "eth0", 1, 900, 800, 0, 168, USE_JOB, NULL},
		{"the loopback", "lo", 772, 900, 900, 0, 0, USE_JOB, NULL},
		{"no port for jobs", "eth0", 1, 900, 800, 0, 0, USE_HEALTH, NULL},
		{"a counter that was cleared", "eth0", 1, 900, 800, -1, 0, USE_JOB, NULL},
	};

	foreach (rows) {
		struct findings findings = {0};

		scratch_empty();
		set_interface(row->interface, row->type, 0, 0);
		set_number(PORT "counters/port_xmit_data", MIB);

		struct traffic_sample *before = sample(row->use);

		set_interface(row->interface, row->type, row->sent_mib * MIB, row->received_mib * MIB);
		set_number(PORT "counters/port_xmit_data", MIB + row->port_mib * MIB / 4);

		struct traffic_sample *after = sample(row->use);

		after->taken_ms += row->hours * 3600 * 1000;
		traffic_judge(before, after, SEVERITY_IGNORE, &findings);
		expect_number(row->name, (int64_t)findings.count, 0);
		traffic_judge(before, after, SEVERITY_WARN, &findings);
		expect_text(row->name, findings.count ? findings.items->message : NULL, row->message);
		findings_free(&findings);
		free(before);
		free(after);
	}
}

static void errors_are_known_only_from_counters_that_counted(NO_STATE)
{
	static const struct {
		const char *before, *after;
		bool are_known;
	} rows[] = {{"7", "7", true},
		    {"7", "9", true},
		    {"7", "0", false},
		    {"65535", "65535", false},
		    {"7", "N/A (no PMA)", false},
		    {NULL, NULL, false}};

	foreach (rows) {
		scratch_empty();
		set_number(PORT "counters/port_xmit_data", 0);
		if (row->before)
			scratch_write(PORT "counters/symbol_error", row->before);

		struct traffic_sample *before = sample(USE_JOB);

		if (row->after)
			scratch_write(PORT "counters/symbol_error", row->after);

		struct traffic_sample *after = sample(USE_JOB);

		expect_number(
			row->after ? row->after : "none",
			traffic_errors_are_known(traffic_port(before, "mlx5_0:1"), traffic_port(after, "mlx5_0:1")),
			row->are_known);
		free(before);
		free(after);
	}
}

static void a_note_stays_text_and_spares_the_sites_comment(NO_STATE)
{
	struct epilog_note note = {"CN7", "port-down x'; drop \"t\" \\ @1", 1772323200}, notes[MOST_EPILOG_NOTES];
	char comment[EPILOG_COMMENT_BYTES], longer[EPILOG_COMMENT_BYTES];

	assert_false(epilog_note_add("burst buffer: stage-out failed", &note, comment));
	assert_true(epilog_note_add("", &note, comment));
	assert_string_equal(comment, "fabric-check: CN7: port-down x?? drop ?t? ? ?1 @1772323200");
	assert_false(epilog_note_add(text_lower(comment), &note, longer));
	for (int count = 1; count < MOST_EPILOG_NOTES; count++) {
		TEXT_FORMAT(note.node, "cn%d", count);
		assert_true(epilog_note_add(comment, &note, longer));
		TEXT_COPY(comment, longer);
	}
	note.time++;
	assert_false(epilog_note_add(comment, &note, longer));
	assert_int_equal(epilog_notes_parse(comment, notes), MOST_EPILOG_NOTES);
	assert_string_equal(notes[3].node, "cn3");
	assert_string_equal(notes[3].finding, "port-down x?? drop ?t? ? ?1");
	assert_int_equal(notes[3].time, 1772323200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_heavy_traffic_both_ways_beside_idle_ports_is_noted),
		TEST(errors_are_known_only_from_counters_that_counted),
		TEST(a_note_stays_text_and_spares_the_sites_comment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
