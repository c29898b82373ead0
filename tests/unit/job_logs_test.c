/* Reading a job's output, and the verdict on it. The samples are in tests/logs/. */
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "policy/logs/meanings.h"
#include "probe/logs/collection.h"
#include "probe/logs/families.h"
#include "probe/logs/reader.h"
#include "probe/logs/sieve.h"
#include "tests/unit/support.h"
#include "util/file.h"

#define NCCL(host) host ":5:9 [0] net_ib.cc:1 NCCL WARN NET/IB : "
#define RETRY(host, peer) NCCL(host) "Got completion from peer " peer "<4000> with error 12, opcode 0, len 0\n"
#define PORT_DOWN(host) NCCL(host) "Got async event : port error\n"
#define UCX_RETRY "[u1:7:0:7] log.c:1 Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81)\n"
#define UCX_PEER(wqe, peer) "[u1:7:0:7] log.c:1 RC QP 0x1 wqe[" wqe "]: SEND --e [rqpn 0x2 " peer "]\n"

static struct job_logs logs;
static struct log_verdict verdict;
static struct error error;

static int forget(NO_STATE)
{
	log_verdict_free(&verdict);
	job_logs_free(&logs);
	return 0;
}

static bool add_file(const char *path)
{
	bool is_read = job_logs_read(&logs, path, LOG_NAMED_BY_CALLER, &error);

	log_verdict_free(&verdict);
	log_verdict_reach(&logs, &verdict);
	return is_read;
}

static FILE *start_log(void)
{
	FILE *file = fopen(scratch_path("job.out"), "we");

	assert_non_null(file);
	forget(NULL);
	return file;
}

static bool end_log(FILE *file)
{
	assert_int_equal(fclose(file), 0);
	return add_file(scratch_path("job.out"));
}

static bool read_bytes(const char *bytes, size_t size)
{
	FILE *file = start_log();

	fwrite(bytes, 1, size, file);
	return end_log(file);
}

static void read_text(const char *text)
{
	assert_true(read_bytes(text, strlen(text)));
}

static const char *listed(const struct names *names)
{
	char text[256] = "";

	for (size_t i = 0; i < names->count; i++)
		TEXT_JOIN(text, " ", names->items[i]);
	return formatted("%s", text[0] ? text : "-");
}

static const char *verdict_text(void)
{
	return formatted("%s %s | %s | %s", job_cause_name(verdict.cause),
			 verdict.is_confirmed ? "confirmed" : "suspected", listed(&verdict.nodes),
			 listed(&verdict.addresses));
}

static const char *word(const char *text)
{
	return text[0] ? formatted(" %s", text) : "";
}

static const char *number(const char *name, int value)
{
	return value == NOT_KNOWN ? "" : formatted("%s%d", name, value);
}

static const char *end_text(const struct log_end *end)
{
	return formatted("%s%s%s%s%s%s%s%s%s", word(end->host), word(end->device), number(":", end->port),
			 word(end->address), word(end->gid), number(" lid ", end->lid), number(" rank ", end->rank),
			 number(" task ", end->task), number(" pid ", end->pid));
}

static const char *evidence_text(void)
{
	const struct log_evidence *first = verdict.count ? verdict.evidence[0] : NULL;

	return first ? formatted("%s%s >%s", log_meaning_name(first->meaning), end_text(&first->reporter),
				 end_text(&first->peer))
		     : NULL;
}

static const char *samples(const char *name)
{
	size_t size;
	char *text = file_read_whole(formatted("tests/logs/%s", name), 1 << 20, &size, &error);

	assert_non_null(text);

	const char *kept = formatted("%s", text);

	free(text);
	return kept;
}

/* How a log may have been saved or passed on. */
static const struct dress {
	const char *start, *line_start, *line_end;
} plain = {"", "", "\n"},
  dresses[] =
	  {
		  {"\xef\xbb\xbf", "", "\r\n"},
		  {"", "", "\r"},
		  {"", "", "\n\n"},
		  {"", "\033[1;31m", "\033[0m\n"},
		  {"", "", "\n 10%|\xe2\x96\x88 | 1/10 [00:01<00:09]\r"},
},
  prefixes[] = {
	  {"", "2026-05-01T04:00:00.123Z ", "\n"},
	  {"", "\033[36m(Worker pid=31, ip=192.0.2.99)\033[0m ", "\n"},
	  {"", "[default0]:", "\n"},
};

static void expect_samples(const char *name, const struct dress *dress, const char *(*describe)(void))
{
	size_t count = 0;

	for (const char *next = strstr(samples(name), "\n== "); next; next = strstr(next - 1, "\n== "), count++) {
		const char *wanted = formatted("%.*s", (int)strcspn(next + 4, "\n"), next + 4);
		const char *first_line = strchr(next + 1, '\n') + 1;
		FILE *file = start_log();

		fputs(dress->start, file);
		for (next = first_line; *next && *next != '#' && !text_starts(next, "== ");
		     next = strchr(next, '\n') + 1)
			fprintf(file, "%s%.*s%s", dress->line_start, (int)strcspn(next, "\n"), next,
				dress->line_end);
		assert_true(end_log(file));
		expect_text(formatted("%s%.100s", dress->line_start, first_line), describe(), wanted);
	}
	assert_true(count > 30);
}

static void reads_each_message(NO_STATE)
{
	expect_samples("messages.txt", &plain, evidence_text);
	expect_samples("messages.txt", &dresses[0], evidence_text);
	expect_samples("messages.txt", &dresses[3], evidence_text);
}

static void judges_whole_jobs_however_they_are_dressed(NO_STATE)
{
	expect_samples("jobs.txt", &plain, verdict_text);
	foreach (dresses)
		expect_samples("jobs.txt", row, verdict_text);
	foreach (prefixes)
		expect_samples("jobs.txt", row, verdict_text);
}

static void judges_real_jobs_from_the_lab(NO_STATE)
{
	static const char *const rows[][2] = {
		{"ucx-retry", "fabric suspected | n1 | ::ffff:198.51.100.2"},
		{"ucx-port-down", "fabric suspected | n1 | ::ffff:198.51.100.2"},
		{"ucx-ud-timeout", "fabric suspected | n3 n4 | -"},
		{"ucx-memlock", "setup confirmed | n1 n2 | -"},
		{"ucx-no-device", "setup confirmed | n3 | -"},
		{"ompi-no-pml", "setup suspected | n4 | -"},
		{"ompi-no-btl", "setup confirmed | n3 n4 | -"},
		{"openib-no-cpc", "setup confirmed | n3 n4 | -"},
		{"segfault-srun", "application confirmed | n2 | -"},
		{"segfault-mpirun", "application confirmed | n2 | -"},
		{"mpi-abort", "application suspected | - | -"},
		{"killed", "application suspected | n2 | -"},
	};

	foreach (rows) {
		forget(NULL);
		assert_true(add_file(formatted("tests/logs/lab/%s.log", (*row)[0])));
		expect_text((*row)[0], verdict_text(), (*row)[1]);
	}
}

static void has_sound_tables(NO_STATE)
{
	const char *all = formatted("%s%s", samples("messages.txt"), samples("jobs.txt"));

	for (const struct log_family *row = log_families; row < log_families + log_family_count; row++) {
		assert_in_range(strlen(row->mark), SHORTEST_MARK, SIEVE_SLACK);
		expect_text("a sample of", strstr(all, row->mark) ? row->mark : NULL, row->mark);
		for (const struct wording *wording = row->wordings; row->ignores_numbers && wording->shape;
		     wording++)
			assert_false(strpbrk(wording->shape, "123456789%"));
	}
	for (enum log_meaning meaning = MEANS_NOTHING + 1; meaning < LOG_MEANINGS; meaning++) {
		assert_non_null(meanings[meaning].words);
		assert_true(meaning == MEANS_NOTHING + 1 ||
			    meanings[meaning - 1].weight <= meanings[meaning].weight);
		assert_true(!log_meaning_is_timeout(meaning) || meanings[meaning].confirmation == CONFIRMED_NEVER);
	}
}

static void reads_times(NO_STATE)
{
	static const struct {
		const char *prefix;
		int64_t time;
	} rows[] = {
		{"", NOT_KNOWN},
		{"[1777608000.250000] ", 1777608000},
		{"2026-05-01T04:00:00Z ", 1777608000},
		{"2026-05-01T09:30:00.5+05:30 ", 1777608000},
		{"[2026-05-01 06:00:00] ", 1777608000},
		{"====Fri May  1 06:00:00 2026[1,0]<stderr>:", 1777608000},
		{"elapsed since the start 06:00:00 ", NOT_KNOWN},
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0", true);
	tzset();
	foreach (rows) {
		read_text(formatted("%s" PORT_DOWN("g1"), row->prefix));
		expect_number(row->prefix, logs.evidence[0].time, row->time);
	}
}

static void finds_the_peer_that_most_gave_up_on(NO_STATE)
{
	static const char *const rows[][2] = {
		{RETRY("a", "192.0.2.9") RETRY("c", "192.0.2.1") RETRY("b", "192.0.2.9"), "192.0.2.9"},
		{RETRY("a", "192.0.2.9") RETRY("a", "192.0.2.9"), "none"},
		{RETRY("a", "192.0.2.9") RETRY("b", "192.0.2.9") RETRY("c", "192.0.2.1") RETRY("d", "192.0.2.2"),
		 "none"},
		{RETRY("a", "192.0.2.9") RETRY("b", "192.0.2.9") RETRY("a", "192.0.2.1") RETRY("b", "192.0.2.1"),
		 "none"},
	};

	foreach (rows) {
		read_text((*row)[0]);
		expect_text((*row)[0], verdict.shared_peer ? verdict.shared_peer->address : "none", (*row)[1]);
		assert_false(verdict.is_confirmed);
	}
}

static void points_to_addresses_after_a_failure_on_first_contact(NO_STATE)
{
	read_text(UCX_RETRY UCX_PEER("0", "dgid=fe80::2"));
	expect_part("first", verdict.advice, "first contact");
	expect_part("link-local", verdict.advice, "GID index");
	read_text(UCX_RETRY UCX_PEER("0", "dgid=fe80::2") UCX_RETRY UCX_PEER("90", "dgid=fe80::2"));
	assert_null(strstr(verdict.advice, "first contact"));
}

static void joins_output_and_error_files(NO_STATE)
{
	scratch_write("job.err", "srun: error: b: task 1: Killed\n" UCX_RETRY);
	read_text("one\n" RETRY("a", "192.0.2.2"));
	assert_true(add_file(scratch_path("job.err")));
	expect_text("both", verdict_text(), "fabric suspected | a u1 | 192.0.2.2");
	expect_text("file", verdict.evidence[1]->file, scratch_path("job.err"));
	assert_int_equal(verdict.evidence[1]->line, 2);
	assert_int_equal(logs.lines, 4);
}

static void quotes_only_printable_text(NO_STATE)
{
	static const char line[] =
		"\0\0\033]0;title\a\x9b"
		"2J\xe2\x80\xae\xff\x7f\t\033[31m" NCCL("g1") "Got async event : port error\033[0m\b\033[";

	assert_true(read_bytes(line, sizeof(line) - 1));
	expect_text("excerpt", logs.evidence[0].excerpt,
		    "?]0;title??2J????? " NCCL("g1") "Got async event : port error?");
}

/* The reader's window is 128 KiB, and it searches up to about 1 KiB before its end. */
static void reads_a_message_wherever_it_lies_in_a_long_line(NO_STATE)
{
	for (int place = 128 * 1024 - 1400; place < 128 * 1024 + 50; place += 11) {
		FILE *file = start_log();

		fprintf(file, "\n\n%*s" UCX_RETRY UCX_PEER("9", "dlid=31") "%*s", place, "", 2000, "");
		assert_true(end_log(file));
		assert_int_equal(logs.count, 1);
		assert_string_equal(evidence_text(), "retry-exceeded u1 mlx5_0:1 pid 7 > lid 31");
		assert_int_equal(logs.evidence[0].line, 3);
		assert_int_equal(logs.evidence[0].count, 1);
		assert_int_equal(logs.lines, 5);
	}
}

static void reads_messages_that_are_glued_together(NO_STATE)
{
	read_text(NCCL("g1") "Got completion with error 5, opcode 0 " PORT_DOWN("g2"));
	expect_text("glued", verdict_text(), "fabric confirmed | g2 | -");
}

static void sees_past_a_flood(NO_STATE)
{
	enum { REPEATS = 3 * MOST_READ, HOSTS = 2 * MOST_EVIDENCE_OF_A_MEANING };
	FILE *file = start_log();

	for (int i = 0; i < REPEATS; i++)
		fputs(RETRY("a", "192.0.2.9"), file);
	fputs(RETRY("b", "192.0.2.9"), file);
	for (int i = 0; i < HOSTS; i++)
		fprintf(file, NCCL("h%d") "Got completion with error 5, opcode 0\n", i);
	fputs(PORT_DOWN("z"), file);
	assert_true(end_log(file));

	expect_text("flood", verdict_text(), "fabric confirmed | z | 192.0.2.9");
	assert_non_null(verdict.shared_peer);
	assert_int_equal(verdict.evidence[0]->line, REPEATS + HOSTS + 2);
	assert_int_equal(logs.count, 3 + MOST_EVIDENCE_OF_A_MEANING);
	assert_int_equal(logs.evidence[0].count + logs.left_out, REPEATS + HOSTS - MOST_EVIDENCE_OF_A_MEANING);
}

static void sees_one_digit_change_in_a_flood(NO_STATE)
{
	FILE *file = start_log();

	for (int i = 0; i < 2 * MOST_READ; i++)
		fprintf(file, NCCL("n%d") "Got completion from peer 192.0.2.7<%d> with error %d, opcode 0\n",
			i == MOST_READ + 9 ? 2 : 1, 10000 + i, i == MOST_READ ? 4 : 5);
	assert_true(end_log(file));
	expect_text("status", verdict_text(), "setup suspected | n1 | 192.0.2.7");
	assert_int_equal(logs.count, 3);
	expect_text("host", logs.evidence[2].reporter.host, "n2");
}

static void names_what_is_no_plain_log(NO_STATE)
{
	static const struct {
		const char *bytes;
		size_t size;
		const char *refusal;
	} rows[] = {
		{"\x1f\x8b\x08", 3, "gzip"},
		{"\xfd\x37zXZ", 5, "xz"},
		{"\x28\xb5\x2f\xfd", 4, "zstd"},
		{"BZh9", 4, "bzip2"},
		{"\xff\xfes\0", 4, "UTF-16"},
		{"\xfe\xff\0s", 4, "UTF-16"},
		{"s\0r\0u\0n\0:\0 \0j\0o\0b\0", 18, "UTF-16"},
	};

	foreach (rows) {
		assert_false(read_bytes(row->bytes, row->size));
		expect_part(row->refusal, error.text, row->refusal);
	}
	assert_false(add_file(scratch_folder()));
	expect_part("folder", error.text, "is a folder");
	assert_false(add_file("/dev/zero"));
	expect_part("device", error.text, "is a device");
	assert_false(add_file(scratch_path("no\033such")));
	expect_part("absent", error.text, "no?such: No such file");
	assert_true(read_bytes("", 0));
	expect_text("empty", verdict_text(), "unknown suspected | - | -");
}

static void reads_a_pipe_only_for_the_caller_and_waits_for_no_writer(NO_STATE)
{
	static const char line[] = PORT_DOWN("g1");
	int ends[2];

	forget(NULL);
	assert_int_equal(mkfifo(scratch_path("fifo"), 0600), 0);
	assert_false(add_file(scratch_path("fifo")));
	expect_part("no writer", error.text, "nothing was written");

	assert_int_equal(pipe(ends), 0);
	assert_true(file_write_all(ends[1], line, strlen(line)));

	const char *path = formatted("/dev/fd/%d", ends[0]);

	assert_false(job_logs_read(&logs, path, LOG_NAMED_BY_SLURM, &error));
	expect_part("from Slurm", error.text, "is a pipe");
	close(ends[1]);
	assert_true(add_file(path));
	expect_text("pipe", verdict_text(), "fabric suspected | g1 | -");
	close(ends[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(reads_each_message),
		TEST(judges_whole_jobs_however_they_are_dressed),
		TEST(judges_real_jobs_from_the_lab),
		TEST(has_sound_tables),
		TEST(reads_times),
		TEST(finds_the_peer_that_most_gave_up_on),
		TEST(points_to_addresses_after_a_failure_on_first_contact),
		TEST(joins_output_and_error_files),
		TEST(quotes_only_printable_text),
		TEST(reads_a_message_wherever_it_lies_in_a_long_line),
		TEST(reads_messages_that_are_glued_together),
		TEST(sees_past_a_flood),
		TEST(sees_one_digit_change_in_a_flood),
		TEST(names_what_is_no_plain_log),
		TEST(reads_a_pipe_only_for_the_caller_and_waits_for_no_writer),
	};

	return cmocka_run_group_tests(tests, NULL, forget);
}
