/* What a job gets once a fault concerns it: docs/reference/rules.md has the table. */
#include "policy/job_plan.h"
#include "tests/unit/support.h"

#define NOTE(action, start, requeues) "fabric-check: " action ": why [start " #start ", requeues " #requeues "]"

enum { NOW = 1000000 };

static const struct fault new_and_dead = {true, true, true, true}, new_but_moving = {.is_new = true},
			  known_no_link = {false, true, true, false}, known_in_doubt = {.leaves_no_port = true};

static struct slurm_job batch_job(int restarts, const char *comment)
{
	return (struct slurm_job){.is_running = true,
				  .is_batch = true,
				  .is_in_prolog = true,
				  .may_requeue = true,
				  .restarts = restarts,
				  .submit_time = NOW - 121,
				  .note = job_note_parse(comment)};
}

struct scene {
	struct job job;
	struct slurm_job seen;
	struct slurm_setup setup;
};

static struct scene scene_of(struct slurm_job seen)
{
	return (struct scene){{.restarts = seen.restarts},
			      seen,
			      {.scripts_await_prologs = true, .steps_await_prologs = true, .requeue_delay_s = 121}};
}

static struct stop_plan plan_at(const struct scene *scene, struct fault fault, const char *keys, int64_t now)
{
	return stop_plan(&(struct stop_case){&scene->job, &scene->seen, fault,
					     policy_from(formatted("{version: 1, groups: [], %s}", keys)),
					     &scene->setup, now});
}

static void expect_step(const char *label, const struct scene *scene, struct fault fault, const char *keys,
			enum stop_state wanted)
{
	expect_text(label, stop_state_text(plan_at(scene, fault, keys, NOW).step), stop_state_text(wanted));
}

static void each_fault_has_its_answer_for_a_batch_job_and_for_srun(NO_STATE)
{
	static const struct {
		const struct fault *fault;
		enum stop_state first, second, fourth, of_srun;
	} rows[] = {
		{&new_and_dead, STOP_REQUEUED, STOP_DELAYED, STOP_DELAYED, STOP_CANCELLED},
		{&new_but_moving, STOP_REQUEUED, STOP_REQUEUED, STOP_REQUEUES_USED_UP, STOP_INTERACTIVE},
		{&known_no_link, STOP_REQUEUED, STOP_DELAYED, STOP_DELAYED, STOP_INTERACTIVE},
		{&known_in_doubt, STOP_REQUEUED, STOP_REQUEUED, STOP_REQUEUES_USED_UP, STOP_INTERACTIVE},
	};
	struct scene first = scene_of(batch_job(0, "")), second = scene_of(batch_job(1, NOTE("requeued", 1, 1))),
		     fourth = scene_of(batch_job(3, NOTE("requeued", 3, 3))),
		     srun = scene_of((struct slurm_job){.is_running = true});

	foreach (rows) {
		const char *label = formatted("row %td", row - rows);

		expect_step(label, &first, *row->fault, "", row->first);
		expect_step(label, &second, *row->fault, "", row->second);
		expect_step(label, &fourth, *row->fault, "", row->fourth);
		expect_step(label, &srun, *row->fault, "", row->of_srun);
	}
}

/* Starts the job again whenever it may, and returns its delays. */
static const char *delays_of(const char *keys, const char *sites_comment)
{
	struct scene scene = scene_of(batch_job(0, sites_comment));
	const char *delays = "";
	char comment[JOB_NOTE_BYTES];

	for (int64_t now = NOW; scene.seen.restarts < 100;) {
		struct stop_plan plan = plan_at(&scene, known_no_link, keys, now);
		int delay_s = plan.step == STOP_DELAYED ? plan.delay_s : scene.setup.requeue_delay_s;

		if (!stop_state_stops(plan.step)) {
			assert_int_equal(plan.step, STOP_WAIT_USED_UP);
			break;
		}
		TEXT_COPY(plan.note.text, "requeued: why");
		job_note_format(&plan.note, comment);
		scene = scene_of(batch_job(scene.seen.restarts + 1, sites_comment[0] ? sites_comment : comment));
		scene.seen.submit_time = now;
		now += delay_s;
		delays = formatted("%s%d ", delays, delay_s);
	}
	return delays;
}

static void a_wait_grows_to_15_minutes_and_ends_at_max_wait(NO_STATE)
{
	expect_text("default", delays_of("", ""), "121 242 484 900 900 900 ");
	expect_text("without a note", delays_of("", "{}"), "121 242 484 900 900 900 ");
	expect_text("10m", delays_of("jobs: {max_wait: 10m}", ""), "121 242 237 ");
	expect_text("0", delays_of("jobs: {max_wait: 0}", ""), "");
}

static void a_policys_own_word_applies_once_the_requeues_are_used_up(NO_STATE)
{
	static const struct {
		const char *exhausted, *comment;
		int restarts;
		enum stop_state step;
		int requeues;
	} rows[] = {
		{"hold", "", 0, STOP_REQUEUED, 1},
		{"hold", "", 21, STOP_REQUEUED, 1},
		{"hold", "", 22, STOP_REQUEUES_USED_UP, 0},
		{"hold", NOTE("requeued", 1, 1), 1, STOP_REQUEUED, 2},
		{"hold", NOTE("requeued", 2, 2), 1, STOP_REQUEUED, 2},
		{"hold", NOTE("requeued", 2, 2), 2, STOP_HELD, 2},
		{"cancel", NOTE("requeued", 2, 2), 2, STOP_CANCELLED, 2},
		{"run", NOTE("requeued", 2, 2), 2, STOP_REQUEUES_USED_UP, 2},
		{"hold", "the site's", 1, STOP_REQUEUED, 2},
		{"hold", "the site's", 2, STOP_HELD, 2},
	};

	foreach (rows) {
		struct scene scene = scene_of(batch_job(row->restarts, row->comment));
		struct stop_plan plan =
			plan_at(&scene, known_no_link,
				formatted("drain: {max_requeues: 2, exhausted: %s}", row->exhausted), NOW);

		expect_number(formatted("row %td", row - rows), plan.step, row->step);
		expect_number(formatted("row %td", row - rows), plan.note.requeues, row->requeues);
	}
}

#define EXPECT_WITH(change, wanted)                                                                                \
	do {                                                                                                       \
		struct scene scene = plain;                                                                        \
		change;                                                                                            \
		expect_step(#change, &scene, new_and_dead, "", wanted);                                            \
	} while (0)

static void some_batch_jobs_are_never_delayed(NO_STATE)
{
	const struct scene plain = scene_of(batch_job(0, ""));

	EXPECT_WITH(scene.seen.has_deadline = true, STOP_CANNOT_WAIT);
	EXPECT_WITH(scene.seen.reservation_needs_node = true, STOP_CANNOT_WAIT);
	EXPECT_WITH(scene.seen.is_cron = true, STOP_CANNOT_WAIT);
	EXPECT_WITH(scene.seen.reservation_end = NOW + 899, STOP_CANNOT_WAIT);
	EXPECT_WITH(scene.seen.reservation_end = NOW + 900, STOP_REQUEUED);
	EXPECT_WITH((scene.seen.reservation_end = NOW + 4000, scene.seen.time_limit_s = 3600), STOP_CANNOT_WAIT);
	EXPECT_WITH(scene.seen.names_bad_node = true, STOP_ASKED_FOR_NODE);
	EXPECT_WITH(scene.seen.may_requeue = false, STOP_NOT_REQUEUEABLE);
	EXPECT_WITH((scene.seen.refuses_updates = true, scene.seen.restarts = scene.job.restarts = 3),
		    STOP_REQUEUES_USED_UP);
}

static void a_script_that_may_have_begun_is_left_alone(NO_STATE)
{
	const struct scene plain = scene_of(batch_job(0, ""));

	EXPECT_WITH(scene.setup.scripts_await_prologs = false, STOP_MAY_HAVE_BEGUN);
	EXPECT_WITH((scene.setup.scripts_await_prologs = false, scene.seen.script_is_here = true), STOP_REQUEUED);
	EXPECT_WITH(scene.seen.is_in_prolog = false, STOP_MAY_HAVE_BEGUN);
	EXPECT_WITH((scene.job.id = 1, scene.seen.is_in_prolog = false), STOP_MAY_HAVE_BEGUN);
	EXPECT_WITH(scene.job.id = 1, STOP_REQUEUED);
	EXPECT_WITH(scene.seen.restarts = 1, STOP_ALREADY_STOPPED);
	EXPECT_WITH(scene.seen.is_running = false, STOP_ALREADY_STOPPED);
}

static void srun_is_cancelled_only_where_that_ends_it_and_a_second_try_helps(NO_STATE)
{
	const struct scene plain = scene_of((struct slurm_job){.is_running = true});

	EXPECT_WITH(scene.seen.has_step_manager = true, STOP_INTERACTIVE);
	EXPECT_WITH(scene.setup.steps_await_prologs = false, STOP_INTERACTIVE);
	EXPECT_WITH(scene.seen.names_bad_node = true, STOP_INTERACTIVE);
}

static void a_requeue_is_forced_only_where_the_flag_can_be_put_back(NO_STATE)
{
	struct scene plain = scene_of(batch_job(0, ""));

	plain.setup.forces_requeue = true;
	assert_false(plan_at(&plain, new_and_dead, "", NOW).note.was_forced);
	plain.seen.may_requeue = false;
	assert_true(plan_at(&plain, new_and_dead, "", NOW).note.was_forced);
	EXPECT_WITH(scene.seen.note.is_the_sites = true, STOP_NOT_REQUEUEABLE);
	EXPECT_WITH(scene.seen.refuses_updates = true, STOP_NOT_REQUEUEABLE);

	/* Another node has just set it. */
	plain.seen = batch_job(0, "fabric-check: requeued: why {requeue=0} [start 1, requeues 1]");
	assert_true(plan_at(&plain, new_and_dead, "", NOW).note.was_forced);
}

static void every_node_can_tell_that_a_job_has_no_requeue_left(NO_STATE)
{
	static const struct {
		const char *comment;
		int restarts;
		int64_t now;
		bool has_none;
	} rows[] = {
		{"", 5, NOW, false},
		{NOTE("requeued", 2, 2), 2, NOW, false},
		{NOTE("requeued", 2, 2), 2, NOW + 3600, true},
		{NOTE("requeued", 3, 3), 3, NOW, true},
	};

	foreach (rows) {
		struct scene scene = scene_of(batch_job(row->restarts, row->comment));

		expect_number(formatted("row %td", row - rows),
			      job_has_no_requeue_left(&(struct stop_case){&scene.job,
									  &scene.seen,
									  {0},
									  policy_from("{version: 1, groups: []}"),
									  &scene.setup,
									  row->now}),
			      row->has_none);
	}
}

static void a_partition_is_spared_in_any_letter_case(NO_STATE)
{
	const struct policy *policy =
		policy_from("{version: 1, groups: [], jobs: {spare: {partitions: [a, Debug]}}}");

	assert_true(job_is_spared(&(struct job){.partition = "debug"}, &policy->jobs));
	assert_false(job_is_spared(&(struct job){.partition = "debug2"}, &policy->jobs));
}

static void a_warning_is_noted_once_and_never_in_the_sites_comment(NO_STATE)
{
	static const struct {
		const char *comment;
		bool script_is_here;
		struct warning_plan wanted;
	} rows[] = {
		{"", true, {true, true, true}},
		{"", false, {true, false, true}},
		{NOTE("warned", 1, 0), false, {false, false, false}},
		{"the site's", false, {false, false, true}},
	};

	foreach (rows) {
		struct slurm_job seen = batch_job(0, row->comment);

		seen.script_is_here = row->script_is_here;

		struct warning_plan plan = warning_plan(&seen);

		expect_number(row->comment, plan.writes_note, row->wanted.writes_note);
		expect_number(row->comment, plan.prints_anyway, row->wanted.prints_anyway);
		expect_number(row->comment, plan.prints_without_note, row->wanted.prints_without_note);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_fault_has_its_answer_for_a_batch_job_and_for_srun),
		TEST(a_wait_grows_to_15_minutes_and_ends_at_max_wait),
		TEST(a_policys_own_word_applies_once_the_requeues_are_used_up),
		TEST(some_batch_jobs_are_never_delayed),
		TEST(a_script_that_may_have_begun_is_left_alone),
		TEST(srun_is_cancelled_only_where_that_ends_it_and_a_second_try_helps),
		TEST(a_requeue_is_forced_only_where_the_flag_can_be_put_back),
		TEST(every_node_can_tell_that_a_job_has_no_requeue_left),
		TEST(a_partition_is_spared_in_any_letter_case),
		TEST(a_warning_is_noted_once_and_never_in_the_sites_comment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
