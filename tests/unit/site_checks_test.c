/* A site's own checks, as real programs, from the policy's text to what a job gets. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/stable_policy.h"
#include "policy/recovery.h"
#include "policy/response.h"
#include "tests/unit/live_node.h"
#include "tests/unit/support.h"
#include "util/clock.h"
#include "util/file.h"

#define IN_PROLOG "severity: fail, hooks: prolog"

struct state scratch_records(const char *node) __asm__("__wrap_state_of_records");

struct state scratch_records(const char *node)
{
	return (struct state){STATE_WRITE, scratch_path("records"), node};
}

static void write_program(const char *name, const char *script)
{
	scratch_write(name, formatted("#!/bin/sh\ncd %s\n%s\n", scratch_folder(), script));
	chmod(scratch_path(name), 0755);
}

static void write_policy(const char *deadline, const char *checks)
{
	scratch_write("policy.yaml", formatted("{version: 1, checks: {deadline: {quick: %s}}, groups: [{name: g, "
					       "export: nccl, ports: [{}], site_checks: [%s]}]}",
					       deadline, checks));
	utimensat(AT_FDCWD, scratch_path("policy.yaml"), (struct timespec[]){{1600000000, 0}, {1600000000, 0}}, 0);
}

static const char *check_of(const char *program, const char *keys)
{
	return formatted("{name: disk, program: '%s', %s}", scratch_path(program), keys);
}

static void start_with(const char *script, const char *keys)
{
	live_node_start();
	write_program("program", script);
	write_policy("60s", check_of("program", keys));
}

struct outcome {
	const char *findings, *message;
	bool stops_one_node_job, stops_wide_job;
};

static struct outcome run_hooks(unsigned hooks)
{
	struct quick_request request = live_node_request();
	struct quick_check check;

	clock_sleep_ms(2);
	request.site_hooks = hooks;
	policy_load_stable(&check, scratch_path("policy.yaml"), "cn1");
	quick_run(&check, &request);
	quick_remember_pass(&check, &request.state);

	const struct finding *worst = findings_worst(&check.judgement.findings);
	struct outcome outcome = {findings_text(&check.judgement.findings),
				  formatted("%s", worst ? worst->message : ""),
				  response_for_job(check.settings, &check.facts, &check.judgement, true).stop_for,
				  response_for_job(check.settings, &check.facts, &check.judgement, false).stop_for};

	quick_free(&check);
	return outcome;
}

static struct outcome prolog(void)
{
	return run_hooks(BIT(HOOK_PROLOG));
}

static void statuses_are_nagioss_and_output_stays_text(NO_STATE)
{
	static const char *const rows[][3] = {
		{"echo fine", "", ""},
		{"echo 'nearly full | used=91'; exit 1", "warn site-check disk", "disk warns: nearly full"},
		{"printf '\\n\\033[2Jfull\\r\\nmore'; exit 2", "fail site-check disk", "disk failed: ?[2Jfull"},
		{"echo the policy changed >&2; exit 2", "fail site-check disk", "disk failed: The policy changed"},
		{"head -c 1000000 /dev/zero; exit 0", "", ""},
		{"exit 3", "unknown site-check-unknown disk", "disk gave status 3"},
		{"kill -SEGV $$", "unknown site-check-unknown disk", "disk gave no status: Segmentation fault"},
		{"echo $FABRIC_CHECK_NODE $FABRIC_CHECK_GROUP $FABRIC_CHECK_PORTS $FABRIC_CHECK_WORKING_PORTS "
		 "$FABRIC_CHECK_JOB_PORTS $HOME; exit 2",
		 "fail site-check disk", "disk failed: cn1 g mlx5_0:1 mlx5_0:1 mlx5_0:1"},
	};

	foreach (rows) {
		start_with((*row)[0], IN_PROLOG);

		struct outcome outcome = prolog();

		expect_text((*row)[0], outcome.findings, (*row)[1]);
		expect_text((*row)[0], outcome.message, (*row)[2]);
	}
}

static void a_program_that_is_absent_or_untrusted_is_not_run(NO_STATE)
{
	start_with("exit 2", IN_PROLOG);
	chmod(scratch_path("program"), 0777);
	if (geteuid() == 0)
		expect_part("untrusted", prolog().message, "disk gave no status: others can write to");
	unlink(scratch_path("program"));
	expect_text("absent", prolog().findings, "unknown site-check-unknown disk");
}

static void severity_and_concerns_say_which_jobs_stop(NO_STATE)
{
	static const struct {
		const char *keys;
		bool one_node, wide;
	} rows[] = {{"hooks: prolog", false, false},
		    {IN_PROLOG, false, true},
		    {IN_PROLOG ", concerns: all-jobs", true, true}};

	foreach (rows) {
		start_with("exit 2", row->keys);

		struct outcome outcome = prolog();

		expect_number(row->keys, outcome.stops_one_node_job, row->one_node);
		expect_number(row->keys, outcome.stops_wide_job, row->wide);
	}
}

static void a_failure_lasts_through_other_hooks_until_health_sees_it_gone(NO_STATE)
{
	start_with("test -e mended || exit 2", "severity: fail, hooks: epilog");
	expect_text("not its hook", run_hooks(BIT(HOOK_PROLOG) | BIT(HOOK_HEALTH)).findings, "");
	expect_text("its hook", run_hooks(BIT(HOOK_EPILOG)).findings, "fail site-check disk");
	scratch_write("mended", "");
	expect_text("an earlier result stops no job", prolog().findings, "drain site-check disk");
	expect_text("health runs it again", run_hooks(BIT(HOOK_HEALTH)).findings, "");
	expect_text("after that", prolog().findings, "");
}

static void a_check_that_the_policy_added_or_changed_stops_no_job(NO_STATE)
{
	start_with("test -e broken && exit 2; exit 0", IN_PROLOG);
	write_program("strict", "exit 2");
	expect_text("the old policy", prolog().findings, "");
	write_policy("60s", check_of("strict", IN_PROLOG));
	expect_text("a new program", prolog().findings, "drain site-check disk");
	expect_part("a new program", prolog().message, POLICY_CHANGED);
	scratch_write("broken", "");
	expect_text("the old one fails too", prolog().findings, "fail site-check disk");

	start_with("exit 2", IN_PROLOG);
	write_policy("60s", "");
	prolog();
	write_policy("60s", check_of("program", "severity: fail"));
	expect_text("a pass that did not run it", prolog().findings, "");
	expect_part("makes no policy good", run_hooks(BIT(HOOK_HEALTH)).message, POLICY_CHANGED);
}

/* The process that leaves its group stands for one that is blocked in the kernel: the kill does not end it. */
static void one_that_hangs_is_unknown_and_gets_no_second_run(NO_STATE)
{
	char runs[16] = "";

	start_with("echo >>runs; setsid flock gate true & sleep 600", IN_PROLOG);
	write_policy("1s", check_of("program", IN_PROLOG));

	int gate = open(scratch_path("gate"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	flock(gate, LOCK_EX);
	expect_part("first", prolog().findings, "unknown site-check-unknown disk");
	expect_part("second", prolog().findings, "unknown site-check-unknown disk");
	file_read_start(AT_FDCWD, scratch_path("runs"), runs, sizeof(runs) - 1);
	expect_number("at most one run", strlen(runs) <= 1, true);
	write_program("program", "exit 0");
	close(gate);
	write_policy("60s", check_of("program", IN_PROLOG));
	for (int i = 0; i < 1000 && prolog().findings[0]; i++)
		continue;
	expect_text("once it is gone", prolog().findings, "");
}

static void a_node_stays_out_if_the_policy_lost_its_check(NO_STATE)
{
	struct reason cause = reason_parse("fabric: site-check disk failed: full (health check)");
	struct severities severities = {.of[CODE_SITE_CHECK] = SEVERITY_FAIL};
	struct judgement judgement = {0};
	struct recovery_check check = {.group = group_from("site_checks: [{name: disk, program: /bin/true}]"),
				       .severities = &severities,
				       .facts = node_from(""),
				       .judgement = &judgement};

	assert_true(recovery_cause_is_cleared(&cause, &check));
	check.group = group_from("site_checks: [{name: other, program: /bin/true}]");
	assert_false(recovery_cause_is_cleared(&cause, &check));
}

static void mistakes_in_the_list_are_named(NO_STATE)
{
	static const char *const rows[][2] = {
		{"{name: a, program: check_disk}", "absolute path"},
		{"{name: a, program: '/bin/x | y'}", "no shell reads this"},
		{"{name: 'a:1', program: /bin/x}", "a name is at most 31"},
		{"{name: a, program: /bin/x}, {name: A, program: /bin/y}", "another check is named 'a'"},
		{"{name: a, program: /bin/x, hooks: []}", "would never run"},
		{"{name: a}", "'program' is missing"},
	};

	foreach (rows) {
		const char *text = formatted("{version: 1, groups: [{site_checks: [%s]}]}", (*row)[0]);
		struct error error = {""};

		policy_free(policy_parse("p", text, strlen(text), &error));
		expect_part((*row)[0], error.text, (*row)[1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(statuses_are_nagioss_and_output_stays_text),
		TEST(a_program_that_is_absent_or_untrusted_is_not_run),
		TEST(severity_and_concerns_say_which_jobs_stop),
		TEST(a_failure_lasts_through_other_hooks_until_health_sees_it_gone),
		TEST(a_check_that_the_policy_added_or_changed_stops_no_job),
		TEST(one_that_hangs_is_unknown_and_gets_no_second_run),
		TEST(a_node_stays_out_if_the_policy_lost_its_check),
		TEST(mistakes_in_the_list_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
