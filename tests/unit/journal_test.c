#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include "policy/ticket.h"
#include "record/journal.h"
#include "tests/unit/support.h"
#include "util/file.h"

#define EVENTS "cn1.events.jsonl"

static struct record_growth growth = {"link_downed", 5};
static struct record_port port = {"mlx5_0:1",
				  "Active",
				  "MT_228",
				  "20.31.1014",
				  97000,
				  &growth,
				  1,
				  .cable = {"ib0", "0000:3b:00.0", "4", "0x0002c90300a1b2c3",
					    "fe80::2:c903:a1:b2c3", "10.1.0.7", "leaf07", "0x0002c90200400001",
					    "12", "MT2034VS01", 17, 1772395000}};
static struct record_finding finding = {"link-flap", "fail", "mlx5_0:1", "a \"b\"\n\033[2J\\", true};
static const struct record sample = {.time = 1800000000,
				     .node = "cn1",
				     .group = "hdr",
				     .partition = "batch",
				     .event = EVENT_EPILOG,
				     .level = "quick",
				     .mode = "observe",
				     .policy = "00ff",
				     .would_stop_job = true,
				     .verdict = VERDICT_FAIL,
				     .drained = true,
				     .proved = true,
				     .ofed = "5.8",
				     .rdma_core = "",
				     .findings = &finding,
				     .finding_count = 1,
				     .ports = &port,
				     .port_count = 1};

static bool append(uint32_t job, bool is_routine)
{
	struct record record = sample;
	struct error error;

	record.job = job;
	return journal_append(scratch_folder(), &record, is_routine ? JOURNAL_ROUTINE : JOURNAL_EVENTS, &error);
}

/* So that few fill a file. */
static bool append_long(uint32_t job, enum journal_file file)
{
	static char text[RECORD_TEXT_BYTES];
	struct record record = sample;
	struct error error;

	record.job = job;
	record.group = record.level = record.mode = record.policy = record.ofed = record.rdma_core =
		memset(text, 'x', sizeof(text) - 1);
	return journal_append(scratch_folder(), &record, file, &error);
}

static off_t size_of(const char *name)
{
	struct stat status;

	assert_int_equal(stat(scratch_path(name), &status), 0);
	return status.st_size;
}

struct seen {
	struct journal_tally tally;
	char jobs[64]; /* the first of them */
	uint32_t last_job;
	int64_t failures_cut, passes_cut;
	bool is_read;
};

static void note_job(void *context, const struct record *record)
{
	struct seen *seen = context;

	TEXT_APPEND(seen->jobs, "%u ", record->job);
	seen->last_job = record->job;
	seen->failures_cut |= record->failures_cut;
	seen->passes_cut |= record->passes_cut;
}

static struct seen read_all(void)
{
	struct seen seen = {0};

	seen.is_read = journal_read_node(scratch_folder(), "cn1", note_job, &seen, &seen.tally);
	return seen;
}

static void compare_with_sample(void *context, const struct record *got)
{
	(void)context;
	expect_text("head",
		    formatted("%lld %s %s %s %s %u %s %s %d%d%d%d", (long long)got->time, got->node, got->group,
			      got->partition, event_names[got->event], got->job, got->level,
			      verdict_name(got->verdict), got->drained, got->resumed, got->job_stopped,
			      got->proved),
		    "1800000000 cn1 hdr batch epilog 4000000000 quick fail 1001");
	assert_int_equal(record_hash(got), record_hash(&sample));
	expect_text("mode", formatted("%s %s %d%d", got->mode, got->policy, got->would_drain, got->would_stop_job),
		    "observe 00ff 01");
	expect_text("message", got->findings[0].message, "a \"b\"??[2J\\");
	assert_true(got->findings[0].is_shared);
	assert_int_equal(got->ports[0].kbps, 97000);
	assert_int_equal(got->ports[0].growth_count, 1);
	expect_text("counter", got->ports[0].growths[0].counter, "link_downed");
	assert_int_equal(got->ports[0].growths[0].growth, 5);

	struct cable cable = record_cable_ends(&got->ports[0].cable);
	char ticket[TICKET_BYTES];

	ticket_describe(&cable, ticket, sizeof(ticket));
	expect_text("cable", formatted("%s; %s %lld", ticket, cable.gid, (long long)cable.learnt),
		    "interface ib0, PCI 0000:3b:00.0, slot 4, GUID 0x0002c90300a1b2c3, LID 17, IP 10.1.0.7; "
		    "switch leaf07 (0x0002c90200400001) port 12; cable serial MT2034VS01; fe80::2:c903:a1:b2c3 "
		    "1772395000");
}

static void a_record_comes_back_as_written(NO_STATE)
{
	struct journal_tally tally = {0};

	assert_true(append(4000000000, false));
	journal_read_node(scratch_folder(), "cn1", compare_with_sample, NULL, &tally);
	assert_int_equal(tally.read, 1);
}

static void a_packed_record_comes_back_whole(NO_STATE)
{
	struct record record = sample;
	struct record_finding printable = finding;
	struct arena arena = {0};

	printable.message = "a \"b\"??[2J\\";
	record.findings = &printable;
	record.job = 4000000000;

	char *bytes = memory_new(record_pack(&record, NULL), 1);

	record_pack(&record, bytes);
	memset(&record, 0, sizeof(record));
	record_unpack(bytes, &arena, &record);
	compare_with_sample(NULL, &record);
	arena_free(&arena);
	free(bytes);
}

static void note_counts(void *context, const struct record *record)
{
	text_append(context, 64, "%zu/%zu/%zu ", record->finding_count, record->port_count,
		    record->ports[record->port_count - 1].growth_count);
}

static void every_port_has_room_for_a_finding_while_the_line_can_be_read(NO_STATE)
{
	struct record_port ports[64];
	struct record_finding findings[COUNT_OF(ports)];
	struct record record = sample;
	struct journal_tally tally = {0};
	struct error error;
	char quotes[RECORD_TEXT_BYTES] = "", counts[64] = "";

	for (size_t i = 0; i < COUNT_OF(ports); i++) {
		ports[i] = port;
		findings[i] = finding;
	}
	record.ports = ports;
	record.findings = findings;
	record.port_count = record.finding_count = COUNT_OF(ports);
	assert_true(journal_append(scratch_folder(), &record, JOURNAL_EVENTS, &error));
	memset(quotes, '"', sizeof(quotes) - 1);
	for (size_t i = 0; i < COUNT_OF(ports); i++)
		findings[i].message = findings[i].port = quotes;
	assert_true(journal_append(scratch_folder(), &record, JOURNAL_EVENTS, &error));
	journal_read_node(scratch_folder(), "cn1", note_counts, counts, &tally);
	expect_text("findings/ports/counters", counts, "64/64/1 32/64/1 ");
}

static void another_address_or_switch_is_news(NO_STATE)
{
	struct record other = sample;
	struct record_port moved = port;
	struct record_cable *cable = &moved.cable;
	const char **rows[] = {&cable->interface,   &cable->pci,   &cable->slot,	&cable->hardware_address,
			       &cable->gid,	    &cable->ip,	   &cable->switch_name, &cable->switch_id,
			       &cable->switch_port, &cable->serial};

	other.ports = &moved;
	foreach (rows) {
		**row = "other";
		assert_int_not_equal(record_hash(&other), record_hash(&sample));
		moved = port;
	}
	cable->learnt++;
	assert_int_equal(record_hash(&other), record_hash(&sample));
	cable->lid++;
	assert_int_not_equal(record_hash(&other), record_hash(&sample));
}

static void the_hash_is_of_what_was_found(NO_STATE)
{
	struct record other = sample;
	struct record_finding milder = finding;
	struct record_port updated = port;

	other.time++;
	other.job++;
	assert_int_equal(record_hash(&other), record_hash(&sample));
	milder.severity = "warn";
	other.findings = &milder;
	assert_int_not_equal(record_hash(&other), record_hash(&sample));
	other = sample;
	updated.firmware = "20.32.1010";
	other.ports = &updated;
	assert_int_not_equal(record_hash(&other), record_hash(&sample));
	other = sample;
	other.mode = "enforce";
	assert_int_not_equal(record_hash(&other), record_hash(&sample));
	other = sample;
	other.policy = "01ff";
	assert_int_not_equal(record_hash(&other), record_hash(&sample));
}

/* With one line, which a reader skips. */
static void fill(const char *name)
{
	FILE *file = fopen(scratch_path(name), "a");

	fprintf(file, "%*s", JOURNAL_FILE_BYTES, "");
	fclose(file);
}

static void routine_is_bounded_and_pushes_out_no_event(NO_STATE)
{
	assert_true(append_long(1, JOURNAL_EVENTS));

	off_t line = size_of(EVENTS);
	uint32_t count = (uint32_t)(JOURNAL_FILE_BYTES / line) * 5 / 2;

	for (uint32_t job = 2; job <= count; job++)
		assert_true(append_long(job, JOURNAL_ROUTINE));

	struct seen seen = read_all();

	assert_in_range(size_of("cn1.routine.jsonl.1"), JOURNAL_FILE_BYTES, JOURNAL_FILE_BYTES + 2 * line);
	assert_in_range(size_of("cn1.routine.jsonl"), 1, JOURNAL_FILE_BYTES);
	assert_in_range(size_of("public.cn1.routine.jsonl.1"), 1, JOURNAL_FILE_BYTES * 11 / 10);
	assert_true(text_starts(seen.jobs, "1 ") && !text_starts(seen.jobs, "1 2 "));
	assert_int_equal(seen.last_job, count);
	assert_int_equal(seen.tally.skipped, 0);
	assert_true(seen.passes_cut && !seen.failures_cut);
}

static void the_record_after_a_cut_says_up_to_when(NO_STATE)
{
	assert_true(append(1, false));
	fill(EVENTS);
	assert_true(append(2, false));
	assert_int_equal(read_all().failures_cut, 0);
	assert_int_equal(utime(scratch_path(EVENTS ".1"), &(struct utimbuf){0, 1700000000}), 0);
	fill(EVENTS);
	assert_true(append(3, false));
	expect_text("jobs", read_all().jobs, "2 3 ");
	assert_int_equal(read_all().failures_cut, 1700000000);
}

static void no_pass_shares_a_file_with_failures_but_the_one_that_ends_them(NO_STATE)
{
	static const struct {
		enum event event;
		enum verdict verdict;
		bool has_measured, is_repeat, was_failing;
		enum journal_file file;
	} rows[] = {
		{EVENT_PROLOG, VERDICT_FAIL, false, false, false, JOURNAL_EVENTS},
		{EVENT_PROLOG, VERDICT_FAIL, false, true, false, JOURNAL_EVENTS},
		{EVENT_PROLOG, VERDICT_FAIL, false, false, true, JOURNAL_EVENTS},
		{EVENT_PROLOG, VERDICT_FAIL, false, true, true, JOURNAL_FAILURES},
		{EVENT_HEALTH, VERDICT_FAIL, true, true, true, JOURNAL_FAILURES},
		{EVENT_PROLOG, VERDICT_PASS, false, true, true, JOURNAL_EVENTS},
		{EVENT_EPILOG, VERDICT_PASS, false, true, true, JOURNAL_ROUTINE},
		{EVENT_PROLOG, VERDICT_UNKNOWN, false, true, true, JOURNAL_ROUTINE},
		{EVENT_PROLOG, VERDICT_PASS, false, true, false, JOURNAL_ROUTINE},
		{EVENT_PROLOG, VERDICT_PASS, true, true, false, JOURNAL_NEWS},
		{EVENT_PAIRS, VERDICT_PASS, true, false, false, JOURNAL_NEWS},
		{EVENT_PROLOG, VERDICT_WARN, false, false, false, JOURNAL_NEWS},
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct record record = {.event = rows[i].event,
					.verdict = rows[i].verdict,
					.ports = &port,
					.port_count = rows[i].has_measured};

		expect_text(
			"row and file",
			formatted("%zu %d", i, journal_file_for(&record, rows[i].is_repeat, rows[i].was_failing)),
			formatted("%zu %d", i, rows[i].file));
	}
	assert_int_equal(journal_file_for(&(struct record){.resumed = true}, true, false), JOURNAL_EVENTS);
}

static void records_come_in_order_of_time_whatever_their_file(NO_STATE)
{
	struct record record = sample;
	struct error error;

	for (record.job = 1; record.job <= JOURNAL_FILES; record.job++, record.time++)
		assert_true(journal_append(scratch_folder(), &record, JOURNAL_FILES - record.job, &error));
	expect_text("jobs", read_all().jobs, "1 2 3 4 ");
}

static void assert_only_the_public_copy_is_open(const char *name, size_t lines)
{
	struct stat status;
	struct error error;
	size_t size, hidden = 0;
	char *copy = file_read_whole(scratch_path(formatted("public.%s", name)), JOURNAL_FILE_BYTES, &size, &error);

	assert_int_equal(stat(scratch_path(name), &status), 0);
	assert_int_equal(status.st_mode & 077, 0);
	assert_true(copy && !strstr(copy, "\"job\"") && !strstr(copy, "batch"));
	for (const char *at = copy; (at = strstr(at, "\"hidden_job\"")); at++)
		hidden++;
	assert_int_equal(hidden, lines);
	free(copy);
}

static void users_can_read_no_job_and_no_partition_not_even_in_older_files(NO_STATE)
{
	scratch_write("cn1.routine.jsonl.1", "{\"format\":1,\"time\":1772323200,\"node\":\"cn1\",\"verdict\":"
					     "\"pass\",\"job\":1,\"partition\":\"batch\"}\n");
	chmod(scratch_path("cn1.routine.jsonl.1"), 0644);
	assert_true(append(2, false) && append(3, false));
	assert_only_the_public_copy_is_open("cn1.routine.jsonl.1", 1);
	assert_only_the_public_copy_is_open(EVENTS, 2);
	expect_text("jobs", read_all().jobs, "1 2 3 ");
}

static void a_folder_tells_whose_files_it_has(NO_STATE)
{
	char node[64];

	assert_int_equal(journal_nodes_in(scratch_folder(), "*.jsonl", node, sizeof(node)), 0);
	scratch_write("cn.1.events.jsonl", "");
	scratch_write("cn.1.news.jsonl", "");
	scratch_write("public.cn.1.news.jsonl", "");
	assert_int_equal(journal_nodes_in(scratch_folder(), "*.jsonl", node, sizeof(node)), 1);
	expect_text("node", node, "cn.1");
	scratch_write("cn2.news.jsonl", "");
	assert_int_equal(journal_nodes_in(scratch_folder(), "*.jsonl", node, sizeof(node)), 2);
}

static void a_full_disk_costs_only_the_line_that_it_tore(NO_STATE)
{
	struct rlimit before, tight;

	assert_true(append(1, false));
	getrlimit(RLIMIT_FSIZE, &before);
	tight = (struct rlimit){(rlim_t)size_of(EVENTS) + 40, before.rlim_max};
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &tight);

	bool torn = append(2, false), refused = append(3, false);

	setrlimit(RLIMIT_FSIZE, &before);
	assert_false(torn || refused);
	assert_true(append(4, false));

	struct seen seen = read_all();

	expect_text("jobs", seen.jobs, "1 4 ");
	assert_int_equal(seen.tally.skipped, 1);
}

#define RECORD_OF(job) "{\"format\":1,\"time\":1772323200,\"node\":\"cn1\",\"verdict\":\"pass\",\"job\":" #job "}"

static void no_record_hides_behind_another_on_its_line(NO_STATE)
{
	scratch_write(EVENTS,
		      RECORD_OF(1) "\r" RECORD_OF(2) RECORD_OF(3) "\r\n[" RECORD_OF(4) "," RECORD_OF(5) ",{\"to\n");

	struct seen seen = read_all();

	expect_text("jobs", seen.jobs, "1 2 3 4 5 ");
	assert_int_equal(seen.tally.skipped, 1);
}

static void a_fifo_is_not_waited_for(NO_STATE)
{
	assert_true(append(1, true));
	assert_int_equal(mkfifo(scratch_path(EVENTS), 0600), 0);
	expect_text("jobs", read_all().jobs, "1 ");
	assert_false(read_all().is_read);
}

static void a_link_is_not_followed(NO_STATE)
{
	scratch_write("other", "");
	scratch_link(EVENTS, "other");
	assert_false(append(1, false));
	assert_int_equal(size_of("other"), 0);
}

/* They fill one file and half of the next, so all of them meet the rotation and nothing may be lost. */
static void writers_side_by_side_lose_nothing(NO_STATE)
{
	enum { WRITERS = 8 };

	assert_true(append_long(1, JOURNAL_EVENTS));

	size_t each = (size_t)(JOURNAL_FILE_BYTES / size_of(EVENTS)) * 3 / 2 / WRITERS;

	for (int i = 0; i < WRITERS; i++) {
		if (fork() != 0)
			continue;
		for (size_t j = 0; j < each; j++)
			append_long(1, JOURNAL_EVENTS);
		_exit(0);
	}
	while (wait(NULL) > 0)
		continue;

	struct seen seen = read_all();

	assert_int_equal(seen.tally.read, 1 + WRITERS * each);
	assert_int_equal(seen.tally.skipped, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_record_comes_back_as_written),
		TEST(a_packed_record_comes_back_whole),
		TEST(every_port_has_room_for_a_finding_while_the_line_can_be_read),
		TEST(another_address_or_switch_is_news),
		TEST(the_hash_is_of_what_was_found),
		TEST(routine_is_bounded_and_pushes_out_no_event),
		TEST(the_record_after_a_cut_says_up_to_when),
		TEST(no_pass_shares_a_file_with_failures_but_the_one_that_ends_them),
		TEST(records_come_in_order_of_time_whatever_their_file),
		TEST(users_can_read_no_job_and_no_partition_not_even_in_older_files),
		TEST(a_folder_tells_whose_files_it_has),
		TEST(a_full_disk_costs_only_the_line_that_it_tore),
		TEST(a_link_is_not_followed),
		TEST(no_record_hides_behind_another_on_its_line),
		TEST(a_fifo_is_not_waited_for),
		TEST(writers_side_by_side_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
