#include "policy/job_plan.h"
#include "tests/unit/support.h"

#define NOTE(action, start, requeues) "fabric-check: " action ": why [start " #start ", requeues " #requeues "]"

static struct slurm_job batch_job(int restarts, const char *comment)
{
	return (struct slurm_job){
		.is_running = true, .is_batch = true, .restarts = restarts, .note = job_note_parse(comment)};
}

static void a_batch_job_is_requeued_until_its_requeues_are_used_up(NO_STATE)
{
	static const struct {
		const char *exhausted, *comment;
		int restarts;
		struct stop_plan wanted;
	} rows[] = {
		{"hold", "", 0, {STOP_REQUEUED, 0}},
		{"hold", "", 30, {STOP_REQUEUED, 0}},
		{"hold", NOTE("requeued", 1, 1), 1, {STOP_REQUEUED, 1}},
		{"hold", NOTE("requeued", 2, 2), 1, {STOP_REQUEUED, 1}},
		{"hold", NOTE("requeued", 2, 2), 2, {STOP_HELD, 2}},
		{"cancel", NOTE("requeued", 2, 2), 2, {STOP_CANCELLED, 2}},
		{"run", NOTE("requeued", 2, 2), 2, {STOP_LET_RUN, 2}},
		{"hold", "the site's", 21, {STOP_REQUEUED, 0}},
		{"hold", "the site's", 22, {STOP_HELD, 0}},
	};

	foreach (rows) {
		const char *policy = formatted("{version: 1, groups: [], drain: {max_requeues: 2, exhausted: %s}}",
					       row->exhausted);
		struct slurm_job seen = batch_job(row->restarts, row->comment);
		struct stop_plan plan =
			stop_plan(&(struct job){.restarts = row->restarts}, &seen, &policy_from(policy)->drain);

		expect_number(formatted("row %td", row - rows), plan.step, row->wanted.step);
		expect_number(formatted("row %td", row - rows), plan.requeues, row->wanted.requeues);
	}
}

static void only_this_start_is_stopped_and_srun_is_cancelled(NO_STATE)
{
	const struct drain_rules *rules = &policy_from("{version: 1, groups: []}")->drain;
	struct slurm_job later = batch_job(1, "");
	struct job job = {0};

	assert_int_equal(stop_plan(&job, &later, rules).step, STOP_ALREADY_STOPPED);
	assert_int_equal(stop_plan(&job, &(struct slurm_job){.is_pending = true}, rules).step,
			 STOP_ALREADY_STOPPED);
	assert_int_equal(stop_plan(&job, &(struct slurm_job){.is_running = true}, rules).step, STOP_CANCELLED);
}

static void a_warning_is_noted_once_and_never_in_the_sites_comment(NO_STATE)
{
	static const struct {
		const char *comment;
		size_t rank;
		struct warning_plan wanted;
	} rows[] = {
		{"", 0, {true, true, true}},
		{"", 1, {true, false, true}},
		{NOTE("warned", 1, 0), 1, {false, false, false}},
		{"the site's", 1, {false, false, true}},
	};

	foreach (rows) {
		struct slurm_job seen = batch_job(0, row->comment);
		struct warning_plan plan = warning_plan(&(struct job){.rank = row->rank}, &seen);

		expect_number(row->comment, plan.writes_note, row->wanted.writes_note);
		expect_number(row->comment, plan.prints_anyway, row->wanted.prints_anyway);
		expect_number(row->comment, plan.prints_without_note, row->wanted.prints_without_note);
	}
}

static void a_stand_in_surely_serves(NO_STATE)
{
	static const struct node_resources own = {8, 100, "fast", "gpu:1"};
	static const struct {
		struct node_resources other, needed;
		bool serves;
	} rows[] = {
		{{8, 100, NULL, NULL}, {16, 200, NULL, NULL}, true},
		{{4, 50, NULL, NULL}, {4, 50, NULL, NULL}, true},
		{{4, 100, NULL, NULL}, {5, 50, NULL, NULL}, false},
		{{8, 50, NULL, NULL}, {4, 51, NULL, NULL}, false},
		{{8, 100, "slow", NULL}, {1, 1, "a", NULL}, false},
		{{8, 100, "fast", NULL}, {1, 1, "a", ""}, false},
		{{8, 100, "fast", "gpu:1"}, {1, 1, "a", ""}, true},
	};

	foreach (rows)
		expect_number(formatted("row %td", row - rows), node_can_stand_in(&row->other, &own, &row->needed),
			      row->serves);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_batch_job_is_requeued_until_its_requeues_are_used_up),
		TEST(only_this_start_is_stopped_and_srun_is_cancelled),
		TEST(a_warning_is_noted_once_and_never_in_the_sites_comment),
		TEST(a_stand_in_surely_serves),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
