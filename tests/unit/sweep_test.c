#include "policy/sweep.h"

#include <stdio.h>

#include "tests/unit/support.h"

enum { NOW = 1000000, WAIT_S = 60, MOST_PARTITIONS = 4 };

struct partition_row {
	const char *name;
	size_t first, last; /* its nodes' numbers */
	int tier;
	size_t least_nodes, most_nodes;
	bool is_hidden, is_closed;
};

/* Idle nodes from n00001 on, so that their order is strcmp's. */
static struct sweep_view view_of(size_t node_count, const struct partition_row *rows)
{
	struct sweep_view view = {.time = NOW, .node_count = node_count};

	view.nodes = memory_new(node_count, sizeof(*view.nodes));
	view.partitions = memory_new(MOST_PARTITIONS, sizeof(*view.partitions));
	view.membership = memory_new(MOST_PARTITIONS * node_count, sizeof(*view.membership));
	for (size_t i = 0; i < node_count; i++) {
		TEXT_FORMAT(view.nodes[i].slurm.name, "n%0*zu", node_count < 10 ? 1 : 5, i + 1);
		view.nodes[i].slurm.boot_time = 1;
	}
	for (const struct partition_row *row = rows; row->name; row++, view.partition_count++) {
		struct sweep_partition *partition = &view.partitions[view.partition_count];

		*partition = (struct sweep_partition){.is_hidden = row->is_hidden,
						      .takes_job = !row->is_closed,
						      .priority_tier = row->tier,
						      .least_nodes = row->least_nodes,
						      .most_nodes = row->most_nodes ? row->most_nodes : UINT32_MAX,
						      .most_minutes = UINT32_MAX};
		TEXT_COPY(partition->name, row->name);
		for (size_t number = row->first; number <= row->last; number++)
			view.membership[view.partition_count * node_count + number - 1] = true;
	}
	return view;
}

static const struct partition_row four_in_one[] = {{"all", 1, 4, .tier = 1}, {0}};

static struct sweep open_sweep(const struct sweep_view *view, struct sweep_request request)
{
	struct sweep sweep;
	struct error error;

	request.wait_s = WAIT_S;
	assert_true(sweep_open(&sweep, &request, view, &error));
	return sweep;
}

/* "n1 busy; n[2-3] alone" */
static const char *left_out(const struct sweep *sweep)
{
	char text[400] = "";

	for (enum sweep_outcome outcome = SWEEP_OUT_OF_SERVICE; outcome < SWEEP_OUTCOME_COUNT; outcome++) {
		char *list = sweep_nodes_with(sweep, outcome);

		assert_non_null(sweep_outcome_text(outcome));
		if (list[0])
			TEXT_JOIN(text, "; ", formatted("%s %s", list, sweep_outcome_name(outcome)));
		free(list);
	}
	return formatted("%s", text);
}

/* Slurm gives each job its first nodes, and at most `limit`. Returns "PARTITION NODES; ...". */
static const char *run_jobs(struct sweep *sweep, const struct sweep_view *view, size_t limit)
{
	char text[400] = "";

	for (struct sweep_job job; sweep_plan_job(sweep, view, &job); sweep_job_free(&job)) {
		size_t count = job.most_nodes < limit ? job.most_nodes : limit;
		char *nodes = hosts_fold(job.asked, count);

		TEXT_JOIN(text, "; ", formatted("%s %s", job.partition, nodes));
		sweep_note_job(sweep, &job,
			       &(struct sweep_job_end){.allocated = nodes,
						       .has_result = true,
						       .checked = count > 1 ? nodes : NULL});
		free(nodes);
	}
	return formatted("%s", text);
}

static void only_an_idle_node_is_asked_for(NO_STATE)
{
	static const struct {
		struct sweep_node node;
		const char *why;
	} rows[] = {
		{{.slurm = {.boot_time = 1, .is_drained = true, .is_busy = true}}, "out-of-service"},
		{{.slurm = {.boot_time = 1, .is_down = true}}, "out-of-service"},
		{{.slurm = {.boot_time = 1, .is_failing = true}}, "out-of-service"},
		{{.slurm = {.is_powered_down = true}}, "powered-down"},
		{{.slurm = {.is_powering_up = true, .is_unanswering = true}}, "power-change"},
		{{.slurm = {.boot_time = 1, .is_to_power_down = true}}, "power-change"},
		{{.slurm = {.boot_time = 1, .is_rebooting = true}}, "power-change"},
		{{.slurm = {.boot_time = 1, .is_unanswering = true}}, "not-responding"},
		{{.slurm = {.boot_time = 0}}, "not-responding"},
		{{.slurm = {.boot_time = 1, .is_busy = true}}, "busy"},
		{{.slurm = {.boot_time = 1, .is_reserved = true}}, "reserved"},
		{{.slurm = {.boot_time = 1, .is_in_maintenance = true}}, "reserved"},
		{{.slurm = {.boot_time = 1, .is_planned = true}}, "planned"},
		{{.slurm.boot_time = 1, .suspends_at = NOW + WAIT_S}, "power-change"},
		{{.slurm.boot_time = 1, .suspends_at = NOW - 5}, "power-change"},
		{{.slurm.boot_time = 1, .suspends_at = NOW + 600}, NULL},
		/* As under SuspendExcNodes. */
		{{.slurm.boot_time = 1, .suspends_at = NOW - 600}, NULL},
	};

	foreach (rows) {
		struct sweep_view view = view_of(4, four_in_one);
		const char *name = formatted("row %td", row - rows);
		struct sweep_job job;

		view.nodes[1] = row->node;
		TEXT_COPY(view.nodes[1].slurm.name, "n2");

		struct sweep sweep = open_sweep(&view, (struct sweep_request){0});

		assert_true(sweep_plan_job(&sweep, &view, &job));
		expect_text(name, left_out(&sweep), row->why ? formatted("n2 %s", row->why) : "");
		expect_text(name, job.excluded_count ? job.excluded[0] : NULL, row->why ? "n2" : "(none)");
		expect_number(name, (int64_t)job.most_nodes, row->why ? 3 : 4);
		expect_number(name, (int64_t)job.least_nodes, 1);
		sweep_job_free(&job);
		sweep_close(&sweep);
		sweep_view_free(&view);
	}
}

static void each_node_is_swept_once_in_a_partition_that_takes_it(NO_STATE)
{
	static const struct {
		const char *name;
		struct partition_row partitions[MOST_PARTITIONS];
		struct sweep_request request;
		size_t limit;
		const char *jobs, *left_out;
	} rows[] = {
		{"the largest", {{"debug", 1, 2, .tier = 1}, {"all", 1, 7, .tier = 1}}, {0}, 9, "all n[1-7]", ""},
		{"the lowest tier",
		 {{"urgent", 1, 7, .tier = 9}, {"low", 1, 4, .tier = 1}},
		 {0},
		 9,
		 "low n[1-4]; urgent n[5-7]",
		 ""},
		{"equal parts", {{"all", 1, 7, .most_nodes = 6}}, {0}, 9, "all n[1-4]; all n[5-7]", ""},
		{"a QOS's limit", {{"all", 1, 7, .tier = 1}}, {0}, 3, "all n[1-3]; all n[4-6]", "n7 alone"},
		{"one at a time",
		 {{"all", 1, 7, .tier = 1}},
		 {0},
		 1,
		 "all n1; all n2",
		 "n[1-2] alone; n[3-7] not-started"},
		{"too few for MinNodes", {{"wide", 1, 7, .least_nodes = 8}}, {0}, 9, "", "n[1-7] alone"},
		{"none that fits",
		 {{"serial", 1, 2, .most_nodes = 1},
		  {"down", 3, 4, .is_closed = true},
		  {"secret", 5, 6, .is_hidden = true}},
		 {0},
		 9,
		 "",
		 "n[1-7] no-partition"},
		{"named",
		 {{"all", 1, 7, .tier = 1}, {"secret", 1, 2, 1, .is_hidden = true}, {"gpu", 5, 7, .tier = 1}},
		 {.partitions = "secret,gpu"},
		 9,
		 "gpu n[5-7]; secret n[1-2]",
		 ""},
		{"named, and nodes too",
		 {{"all", 1, 7, .tier = 1}, {"gpu", 5, 7, .tier = 1}},
		 {.partitions = "gpu", .nodes = "n[4-6],n5"},
		 9,
		 "gpu n[5-6]",
		 "n4 no-partition"},
	};

	foreach (rows) {
		struct sweep_view view = view_of(7, row->partitions);
		struct sweep sweep = open_sweep(&view, row->request);

		expect_text(row->name, run_jobs(&sweep, &view, row->limit), row->jobs);
		expect_text(row->name, left_out(&sweep), row->left_out);
		sweep_close(&sweep);
		sweep_view_free(&view);
	}
}

static void a_sweep_ends_however_its_job_does(NO_STATE)
{
	static const struct {
		const char *name;
		struct sweep_job_end end;
		const char *later_jobs, *left_out;
		enum verdict coverage;
	} rows[] = {
		{"refused", {.was_refused = true}, "other n[1-4]", "", VERDICT_PASS},
		{"never started", {0}, "", "n[1-4] not-started", VERDICT_UNKNOWN},
		{"no result", {.allocated = "n[1-2]"}, "", "n[1-4] no-result", VERDICT_UNKNOWN},
		{"cancelled by the prolog",
		 {.allocated = "n[1-4]", .lost_a_node = true},
		 "all n[2-4]",
		 "n1 out-of-service",
		 VERDICT_PASS},
		{"one is silent",
		 {false, "n[1-4]", true, .checked = "n[1-3]"},
		 "",
		 "n4 no-result",
		 VERDICT_UNKNOWN},
		{"one has no ports",
		 {false, "n[1-4]", true, "n[1-3]", "n4", false},
		 "",
		 "n4 no-ports",
		 VERDICT_PASS},
		{"nonsense", {false, "x[1-", true, .checked = "y"}, "", "n[1-4] not-started", VERDICT_UNKNOWN},
	};

	foreach (rows) {
		struct sweep_view view = view_of(
			4, (struct partition_row[]){{"all", 1, 4, .tier = 1}, {"other", 1, 4, .tier = 2}, {0}});
		struct sweep sweep = open_sweep(&view, (struct sweep_request){0});
		struct sweep_job job;

		assert_true(sweep_plan_job(&sweep, &view, &job));
		sweep_note_job(&sweep, &job, &row->end);
		view.nodes[0].slurm.is_drained = row->end.lost_a_node;
		view.nodes[0].slurm.is_planned = row->end.was_refused;
		expect_text(row->name, run_jobs(&sweep, &view, 9), row->later_jobs);
		expect_text(row->name, left_out(&sweep), row->left_out);
		expect_number(row->name, sweep_coverage(&sweep), row->coverage);
		sweep_job_free(&job);
		sweep_close(&sweep);
		sweep_view_free(&view);
	}
}

static void a_node_that_was_left_out_stays_out(NO_STATE)
{
	struct sweep_view view = view_of(6, (struct partition_row[]){{"all", 1, 6, .most_nodes = 2}, {0}});
	struct sweep sweep = open_sweep(&view, (struct sweep_request){0});
	struct sweep_job job;

	view.nodes[0].slurm.is_busy = true;
	assert_true(sweep_plan_job(&sweep, &view, &job));
	sweep_job_free(&job);
	view.nodes[0].slurm.is_busy = false;
	/* A dynamic node was deleted. */
	TEXT_COPY(view.nodes[5].slurm.name, "n7");
	expect_text("jobs", run_jobs(&sweep, &view, 9), "all n[2-3]; all n[4-5]");
	expect_text("left out", left_out(&sweep), "n6 out-of-service; n1 busy");
	sweep_close(&sweep);
	sweep_view_free(&view);
}

static void the_policy_chooses_nodes_and_says_who_is_spared_the_prolog(NO_STATE)
{
	static const char groups[] = "groups:\n"
				     "- {name: off, nodes: n1, mode: off, ports: [{mtu: 4096}]}\n"
				     "- {name: some, nodes: \"n[2-3]\", ports: [{mtu: 4096}]}\n";
	static const struct {
		const char *checks;
		bool is_roots, gets_prolog;
		int64_t minutes;
	} rows[] = {
		{"deadline: {quick: 1s, ucx: 1s, full: 12s}", true, false, 4},
		{"deadline: {quick: 1s, ucx: 1s, full: 1s}", false, true, 2},
		{"deadline: {quick: 1s, ucx: 1s, full: 1s}, allow: [off]", false, false, 2},
	};

	foreach (rows) {
		const struct policy *policy =
			policy_from(formatted("version: 1\nchecks: {%s}\n%s", row->checks, groups));
		struct sweep_view view = view_of(4, four_in_one);
		struct sweep sweep =
			open_sweep(&view, (struct sweep_request){.policy = policy, .is_roots = row->is_roots});
		struct sweep_job job;

		assert_true(sweep_plan_job(&sweep, &view, &job));
		expect_text(row->checks, left_out(&sweep), "n4 no-ports; n1 mode-off");
		expect_number(row->checks, job.gets_prolog, row->gets_prolog);
		expect_number(row->checks, job.minutes, row->minutes);
		sweep_job_free(&job);
		sweep_close(&sweep);
		sweep_view_free(&view);
	}
}

static void a_large_cluster_is_swept_in_few_jobs(NO_STATE)
{
	struct sweep_view view =
		view_of(10001, (struct partition_row[]){{"all", 1, 10001, .most_nodes = 5000}, {0}});
	struct sweep sweep = open_sweep(&view, (struct sweep_request){0});

	expect_text("jobs", run_jobs(&sweep, &view, SIZE_MAX),
		    "all n[00001-03334]; all n[03335-06668]; all n[06669-10001]");
	sweep_close(&sweep);
	sweep_view_free(&view);
}

static void a_fault_outweighs_a_doubt(NO_STATE)
{
	assert_int_equal(sweep_worse_verdict(VERDICT_UNKNOWN, VERDICT_FAIL), VERDICT_FAIL);
	assert_int_equal(sweep_worse_verdict(VERDICT_WARN, VERDICT_UNKNOWN), VERDICT_UNKNOWN);
	assert_int_equal(sweep_worse_verdict(VERDICT_WARN, VERDICT_PASS), VERDICT_WARN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_an_idle_node_is_asked_for),
		TEST(each_node_is_swept_once_in_a_partition_that_takes_it),
		TEST(a_sweep_ends_however_its_job_does),
		TEST(a_node_that_was_left_out_stays_out),
		TEST(the_policy_chooses_nodes_and_says_who_is_spared_the_prolog),
		TEST(a_large_cluster_is_swept_in_few_jobs),
		TEST(a_fault_outweighs_a_doubt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
