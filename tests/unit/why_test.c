/* From Slurm's rows, the nodes' checks and a log's evidence to an answer. tests/cli/why has more, from files. */
#include "policy/why/answer.h"
#include "tests/unit/support.h"

#define ROW(label, id, state, times, nodes, notes)                                                                 \
	label "|" id "|" state "|" times "|" nodes "|" notes "|ann|sim|/w|\n"
#define NO_NOTES "|"
#define FAILED_JOB ROW("7", "7", "FAILED", "1000|2000|", "cn[1-3]", NO_NOTES)
#define REQUEUED "fabric-check: requeued: cn9: port-down mlx5_0:1 is Down [start 1, requeues 1]|"

static struct scene {
	char text[4096];
	struct slurm_rows rows;
	struct why_job job;
	struct why_nodes nodes;
	struct log_evidence lines[8];
	struct job_logs logs;
} scene;

static void clear(void)
{
	why_nodes_free(&scene.nodes);
	why_job_free(&scene.job);
	free(scene.rows.items);
	scene = (struct scene){.logs.evidence = scene.lines};
}

static bool set_job(const char *rows, const char *label)
{
	clear();
	TEXT_COPY(scene.text, rows);
	for (char *at = scene.text; (at = strchr(at, '|'));)
		*at = ROW_DELIMITER[0];
	slurm_rows_parse(scene.text, &scene.rows);

	bool is_found = why_job_from_rows(&scene.rows, label, &scene.job);

	for (size_t i = 0; i < scene.job.start_count; i++)
		for (size_t j = 0; j < scene.job.starts[i].nodes.count; j++)
			why_nodes_add(&scene.nodes, scene.job.starts[i].nodes.items[j]);
	return is_found;
}

/* A public copy's, of node cnK with one port: LID 10K, and the address 192.0.2.K. */
static struct checked_port *add_check(int number, struct node_check check)
{
	struct why_node *node = why_nodes_add(&scene.nodes, formatted("cn%d", number));

	check.port_count = 1;
	check.ports = arena_new(&scene.nodes.arena, 1, sizeof(*check.ports));
	*check.ports = (struct checked_port){"mlx5_0:1",
					     "Active",
					     formatted("::ffff:192.0.2.%d", number),
					     formatted("192.0.2.%d", number),
					     "",
					     "",
					     100 + number,
					     .errors = "",
					     .drops_known = true,
					     .errors_known = true};
	node->checks = memory_grow(node->checks, node->check_count, sizeof(check));
	node->checks[node->check_count++] = check;
	return check.ports;
}

static struct checked_port *add_run(int number, int64_t began, int64_t ended)
{
	add_check(number, (struct node_check){CHECK_PROLOG, .time = began});
	return add_check(number, (struct node_check){CHECK_EPILOG, .time = ended, .began = began});
}

static struct log_evidence *add_line(enum log_meaning meaning, const char *library, const char *host)
{
	struct log_end nobody = {
		.port = NOT_KNOWN, .lid = NOT_KNOWN, .rank = NOT_KNOWN, .task = NOT_KNOWN, .pid = NOT_KNOWN};
	struct log_evidence *line = &scene.lines[scene.logs.count++];

	*line = (struct log_evidence){meaning,		"",	    library,	       "out",
				      scene.logs.count, .count = 1, .time = NOT_KNOWN, .reporter = nobody,
				      .peer = nobody};
	TEXT_COPY(line->reporter.host, host);
	return line;
}

/* "CAUSE CERTAINTY NODES | CLUE | ... | ADVICE" */
static const char *answer_text(void)
{
	struct named_address named = {"198.51.100.3", "cn3-mgmt.example.org"};
	struct log_verdict verdict;
	struct answer answer;
	char text[4096];

	log_verdict_reach(&scene.logs, &verdict);
	answer_reach(&(struct why_case){&scene.job, &scene.nodes, &verdict, true, scene.logs.left_out, &named, 1},
		     &answer);
	TEXT_FORMAT(text, "%s %s %s", job_cause_name(answer.cause), answer.is_confirmed ? "confirmed" : "suspected",
		    names_fold(&answer.nodes, &answer.clues.arena));
	for (size_t i = 0; i < answer.clues.count; i++)
		TEXT_JOIN(text, " | ", answer.clues.items[i].text);
	TEXT_JOIN(text, " | ", answer.advice);
	answer_free(&answer);
	log_verdict_free(&verdict);
	return formatted("%s", text);
}

static const char *job_text(void)
{
	struct arena arena = {0};
	char text[512];

	TEXT_COPY(text, scene.job.label);
	for (const struct job_start *at = scene.job.starts; at < scene.job.starts + scene.job.start_count; at++)
		TEXT_APPEND(text, " %s:%s", at->state, names_fold(&at->nodes, &arena));
	arena_free(&arena);
	return formatted("%s", text);
}

static void a_label_finds_its_job_and_every_start(NO_STATE)
{
	// clang-format off
	static const char rows_of_slurm[] =
		"5|5|FAILED|10|20||old1|||bob|other|/b|\n"
		"sacct: a warning" ROW_DELIMITER "\n"
		ROW("5", "5", "REQUEUED", "1000|1001|", "cn9", REQUEUED)
		ROW("5", "5", "RUNNING", "1200|Unknown|", "cn[1-2]", REQUEUED)
		ROW("5.0", "5.0", "FAILED", "1200|1300|2", "cn[1-2]", NO_NOTES)
		ROW("10_1", "11", "COMPLETED", "1000|1100|", "cn1", NO_NOTES)
		ROW("10_2", "12", "CANCELLED by 1000", "1000|1200|", "cn2", NO_NOTES)
		ROW("10_3", "10", "FAILED", "1000|1300|", "cn3", NO_NOTES)
		ROW("15_[1-9%2]", "15", "PENDING", "Unknown|Unknown|", "None assigned", NO_NOTES)
		ROW("20+0", "20", "FAILED", "1000|1100|", "cn1", NO_NOTES)
		ROW("20+1", "21", "FAILED", "1001|1100|", "gpu[1-2]", NO_NOTES)
		"30|30|FAILED|1000|1100||cn1|||ann|two\nlines|/w|\n"
		ROW("5", "5", "COMPLETED" ROW_COMPLETING, "1200|1400|2", "cn2", REQUEUED);
	// clang-format on
	static const struct {
		const char *label, *job;
	} rows[] = {
		{"5", "5 REQUEUED:cn9 COMPLETED:cn[1-2]"},
		{"10", "10_2 CANCELLED:cn2"},
		{"10_3", "10_3 FAILED:cn3"},
		{"11", "10_1 COMPLETED:cn1"},
		{"15", "15"},
		{"20", "20 FAILED:cn1,gpu[1-2]"},
		{"20+1", "20 FAILED:cn1,gpu[1-2]"},
		{"21", "20 FAILED:cn1,gpu[1-2]"},
		{"30", "30 FAILED:cn1"},
		{"10_4", NULL},
		{"6", NULL},
		{"5_-1", NULL},
	};

	foreach (rows)
		expect_text(row->label, set_job(rows_of_slurm, row->label) ? job_text() : NULL, row->job);
	assert_string_equal(why_job_choose(&scene.rows, 2000)->label, "10_3");
	assert_string_equal(why_job_choose(&scene.rows, 200000)->label, "5");
	clear();
}

static void the_outputs_path_follows_sbatchs_patterns(NO_STATE)
{
	static const struct {
		const char *label, *pattern, *path;
	} rows[] = {
		{"7", "", "/w/slurm-7.out"},
		{"10_2", "", "/w/slurm-10_2.out"},
		{"10_2", "/l/%x/%A.%3a.%j.%J.%b", "/l/sim/10.002.12.12.2"},
		{"7", "%u-%N-%n-%t-%s-%A-%a", "/w/ann-cn1-0-0-batch-7-4294967294"},
		{"7", "%%j %q %99j %", "/w/%j %q 0000000007 %"},
		{"7", "/a\\%j\\\\b", "/a%j\\b"},
	};
	char path[128];

	foreach (rows) {
		set_job(FAILED_JOB ROW("10_2", "12", "FAILED", "1|2|", "cn1", NO_NOTES), row->label);
		slurm_row_output_path(scene.job.row, row->pattern, "cn1", path, sizeof(path));
		expect_text(row->pattern, path, row->path);
	}
	set_job("7|7|FAILED|1|2||cn1|||ann|sim|/w|%j.out|/l/%j.err|\n", "7");
	assert_string_equal(scene.job.row->output, "%j.out");
	assert_string_equal(scene.job.row->errors, "/l/%j.err");
	clear();
}

static void ends_are_resolved_as_they_were_when_the_job_began(NO_STATE)
{
	static const struct {
		const char *library;
		struct log_end peer;
		const char *words;
	} rows[] = {
		{"UCX", {.lid = 102, .rank = NOT_KNOWN}, "to LID 102, which is cn2 mlx5_0:1 ("},
		{"UCX", {.lid = 109, .rank = NOT_KNOWN}, "to LID 109 ("},
		{"UCX",
		 {.gid = "0:0:0:0:0:ffff:c000:203", .lid = 49152, .rank = NOT_KNOWN},
		 "which is cn3 mlx5_0:1 ("},
		{"DAPL", {.address = "192.0.2.2", .lid = NOT_KNOWN, .rank = NOT_KNOWN}, "which is cn2 mlx5_0:1 ("},
		{"NCCL", {.address = "192.0.2.2", .lid = NOT_KNOWN, .rank = NOT_KNOWN}, "which is cn2 ("},
		{"NCCL", {.address = "198.51.100.2", .lid = NOT_KNOWN, .rank = NOT_KNOWN}, "which is cn2 ("},
		{"NCCL", {.address = "198.51.100.3", .lid = NOT_KNOWN, .rank = NOT_KNOWN}, "which is cn3 ("},
		{"Open MPI", {.host = "CN3-ib0.example.org", .lid = NOT_KNOWN, .rank = NOT_KNOWN}, "to cn3 ("},
		{"Open MPI", {.host = "cn3-2", .lid = NOT_KNOWN, .rank = NOT_KNOWN}, "to cn3-2 ("},
		{"MVAPICH", {.lid = NOT_KNOWN, .rank = 5}, "to rank 5, which probably ran on cn2 ("},
		{"MVAPICH", {.lid = NOT_KNOWN, .rank = 12}, "to rank 12 ("},
	};

	foreach (rows) {
		set_job(FAILED_JOB ROW("7.0", "7.0", "FAILED", "1000|2000|12", "cn[1-3]", NO_NOTES), "7");
		for (int number = 1; number <= 3; number++)
			add_run(number, 1001, 2001)->lid = 109;
		add_check(3, (struct node_check){CHECK_OTHER, .time = 500})->lid = 102;
		why_nodes_find(&scene.nodes, "cn2")->address = "198.51.100.2";
		add_line(MEANS_RETRY_EXCEEDED, row->library, "cn1")->peer = row->peer;
		scene.lines->peer.task = NOT_KNOWN;
		expect_part(row->words, answer_text(), row->words);
	}

	/* A line that has a rank with its host beats the usual layout, and can disprove it. */
	scene.lines->peer.rank = 5;
	scene.lines->reporter.rank = 11;
	expect_part("cyclic", answer_text(), "to rank 5 (");
	add_line(MEANS_FLUSHED, "MVAPICH", "cn3")->reporter.rank = 5;
	expect_part("named", answer_text(), "to rank 5, which ran on cn3 (");
	clear();
}

static void public_records_are_the_jobs_by_their_times(NO_STATE)
{
	static const struct {
		const char *name;
		int64_t began, ended;
		bool has_began;
		const char *answer;
	} rows[] = {
		{"its own", 1001, 2003, true, "fabric confirmed cn2 | cn2 mlx5_0:1 went down once |"},
		{"its own, of an older release", 1001, 2003, false, "fabric confirmed cn2 |"},
		{"the job before", 400, 999, true,
		 "fabric suspected cn1 | cn1 gave up sending (UCX, out:1) | A timeout"},
		{"the job after", 2005, 2100, true,
		 "fabric suspected cn1 | cn1 gave up sending (UCX, out:1) | A timeout"},
		{"the job after, of an older release", 2005, 2100, false, "fabric suspected cn1 |"},
		{"a longer job beside it", 100, 2100, true, "fabric suspected cn1 |"},
	};

	foreach (rows) {
		set_job(FAILED_JOB, "7");
		add_run(1, 1001, 2001);
		add_run(3, 1001, 2001);
		add_run(2, row->began, row->ended)->drops = 1;
		why_nodes_find(&scene.nodes, "cn2")->checks[1].began *= row->has_began;
		add_line(MEANS_RETRY_EXCEEDED, "UCX", "cn1");
		expect_part(row->name, answer_text(), row->answer);
	}
	clear();
}

static void slurms_notes_explain_only_their_own_start(NO_STATE)
{
	static const struct {
		const char *rows, *answer;
	} rows[] = {
		{ROW("7", "7", "PENDING", "0|0|", "", REQUEUED),
		 "fabric confirmed cn9 | the job was requeued before it began, for cn9: port-down: mlx5_0:1 is "
		 "Down "
		 "| The "
		 "job will start again by itself."},
		{ROW("7", "7", "COMPLETED", "1000|2000|", "cn1", REQUEUED), "fabric confirmed cn9 |"},
		{ROW("7", "7", "FAILED", "1000|2000|", "cn1", REQUEUED),
		 "unknown suspected  | the job was requeued"},
		{ROW("7", "7", "CANCELLED", "1000|1001|", "cn1",
		     "fabric-check: cancelled: cn1: ucx crashed [start 1, requeues 0]|"),
		 "setup confirmed cn1 |"},
		{ROW("7", "7", "FAILED", "1000|2000|", "cn[1-2]",
		     "the site's|fabric-check: cn2: link-flap mlx5_0:1 went down @2001"),
		 "fabric suspected cn2 | cn2 mlx5_0:1 went down | Submit the job again with --exclude=cn2,"},
		{ROW("7", "7", "NODE_FAIL", "100|200|", "cn[1-2]", NO_NOTES)
			 ROW("7", "7", "FAILED", "1000|2000|", "cn[3-4]",
			     "|fabric-check: cn2: port-down mlx5_0:1 is down @201"),
		 "unknown suspected  | cn2 mlx5_0:1 is down | start 1 on cn[1-2] ended as NODE_FAIL |"},
		{ROW("7", "7", "OUT_OF_MEMORY", "1000|2000|", "cn[1-2]",
		     "|fabric-check: cn2: link-flap mlx5_0:1 went down @2001"),
		 "application confirmed  |"},
	};

	foreach (rows) {
		set_job(row->rows, "7");
		expect_part(row->rows, answer_text(), row->answer);
	}
	clear();
}

static void a_drain_counts_only_if_it_came_under_the_job(NO_STATE)
{
	static const struct {
		const char *ending;
		int64_t time;
		const char *answer;
	} rows[] = {
		{"job 7", 2040, "fabric confirmed cn2 |"},	  {"job 0", 2001, "fabric confirmed cn2 |"},
		{"health check", 1500, "fabric confirmed cn2 |"}, {"health check", 2100, "fabric suspected cn1 |"},
		{"job 8", 2010, "fabric suspected cn1 |"},	  {"job 6", 900, "fabric suspected cn1 |"},
	};

	foreach (rows) {
		set_job(FAILED_JOB, "7");

		struct why_node *node = why_nodes_find(&scene.nodes, "cn2");

		node->reason = formatted("fabric: port-down mlx5_0:1 is Down (%s)", row->ending);
		node->reason_time = row->time;
		add_line(MEANS_RETRY_EXCEEDED, "UCX", "cn1");
		expect_part(row->ending, answer_text(), row->answer);
	}
	clear();
}

static void a_line_clears_other_links_only_if_no_line_was_left_out(NO_STATE)
{
	set_job(FAILED_JOB, "7");
	add_run(2, 1001, 2001);
	add_run(3, 1001, 2001)->drops = 1;
	add_line(MEANS_RETRY_EXCEEDED, "UCX", "cn1")->peer.lid = 102;
	expect_part("whole", answer_text(), "fabric suspected cn[1-2] |");
	scene.logs.left_out = 1;
	expect_part("cut", answer_text(), "fabric confirmed cn3 |");
	clear();
}

static void a_link_confirms_only_what_it_can_have_caused(NO_STATE)
{
	static const struct {
		enum log_meaning first, second;
		const char *host, *device;
		int64_t drops, damage;
		const char *answer;
	} rows[] = {
		{MEANS_EXCEPTION, MEANS_WATCHDOG, "cn3", "", 1, 0, "application suspected cn3 |"},
		{MEANS_WATCHDOG, MEANS_NOTHING, "cn3", "", 1, 0, "fabric suspected cn3 |"},
		{MEANS_RETRY_EXCEEDED, MEANS_NOTHING, "cn1", "mlx5_1", 1, 0, "fabric suspected cn3 |"},
		{MEANS_RETRY_EXCEEDED, MEANS_NOTHING, "cn1", "mlx5_0", 1, 0, "fabric confirmed cn3 |"},
		{MEANS_NO_TRANSPORT, MEANS_NOTHING, "cn3", "", 0, 9000, "setup confirmed cn3 |"},
		{MEANS_PORT_DOWN, MEANS_NOTHING, "cn3", "", 0, 0, "(UCX, out:1) | Submit"},
	};

	foreach (rows) {
		set_job(FAILED_JOB, "7");
		add_run(1, 1001, 2001);
		add_run(2, 1001, 2001);

		struct checked_port *port = add_run(3, 1001, 2001);
		struct log_evidence *line = add_line(row->first, "UCX", row->host);

		port->drops = row->drops;
		port->damage = row->damage;
		port->errors = row->damage ? "symbol_error" : "";
		TEXT_COPY(line->reporter.device, row->device);
		if (row->second)
			add_line(row->second, "PyTorch", "");
		expect_part(row->answer, answer_text(), row->answer);
	}
	clear();
}

static void a_note_or_a_state_is_not_taken_for_more_than_it_is(NO_STATE)
{
#define IDLE "|fabric-check: cn1: rdma-idle sent 900 MiB over TCP @2001"
	static const struct {
		const char *rows, *answer;
	} rows[] = {
		{ROW("7", "7", "FAILED", "1000|2000|", "cn[1-2]", IDLE), "unknown suspected  |"},
		{ROW("7", "7", "TIMEOUT", "1000|2000|", "cn[1-2]", IDLE), "setup suspected cn1 |"},
		{ROW("7", "7", "OUT_OF_MEMORY" ROW_COMPLETING, "1000|2000|", "cn1", NO_NOTES),
		 "application confirmed"},
		{ROW("7", "7", "COMPLETED" ROW_COMPLETING, "1000|2000|", "cn1", NO_NOTES), "| The job completed."},
		{ROW("7", "7", "FAILED", "1000|2000|", "cn1",
		     "fabric-check: held: cn9: port-down x [start 1, requeues 0]|"),
		 "unknown suspected  | the job was held"},
	};

	foreach (rows) {
		set_job(row->rows, "7");
		expect_part(row->rows, answer_text(), row->answer);
	}
	clear();
}

static void lines_of_another_job_are_dropped(NO_STATE)
{
	set_job(FAILED_JOB, "7");
	add_line(MEANS_CRASH, "UCX", "before")->time = 500;
	add_line(MEANS_CRASH, "UCX", "during")->time = 1500;
	add_line(MEANS_CRASH, "NCCL", "in another zone")->time = 9000;
	add_line(MEANS_CRASH, "UCX", "after")->time = 9000;
	logs_keep_to_job(&scene.job, &scene.logs);
	assert_int_equal(scene.logs.count, 2);
	assert_string_equal(scene.lines[0].reporter.host, "during");
	assert_string_equal(scene.lines[1].reporter.host, "in another zone");
	clear();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_label_finds_its_job_and_every_start),
		TEST(the_outputs_path_follows_sbatchs_patterns),
		TEST(ends_are_resolved_as_they_were_when_the_job_began),
		TEST(public_records_are_the_jobs_by_their_times),
		TEST(slurms_notes_explain_only_their_own_start),
		TEST(a_drain_counts_only_if_it_came_under_the_job),
		TEST(a_line_clears_other_links_only_if_no_line_was_left_out),
		TEST(a_link_confirms_only_what_it_can_have_caused),
		TEST(a_note_or_a_state_is_not_taken_for_more_than_it_is),
		TEST(lines_of_another_job_are_dropped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
