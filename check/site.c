/*
 * Runs a group's site checks, side by side, each under a child of ours.
 *
 * A lock lets one run of a check go at a time, and checks that overlap share its result. The program inherits the
 * lock. So one that is blocked in the kernel keeps it after it was killed, and no second one is started.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "check/stages.h"
#include "policy/policy_change.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { RETRY_MS = 5, TO_ANSWER_MS = 50, DYING_MS = 500 };

struct task {
	const struct quick_run *run;
	const struct site_check *check;
	int64_t deadline_ms;
	char subject[32];
	struct probe_cache cache;
};

static struct program_result no_answer(enum program_end end, const char *why)
{
	struct program_result result = {.end = end};

	TEXT_COPY(result.text, why);
	return result;
}

static bool is_judged(const struct port_judgement *port)
{
	return port->status != PORT_UNJUDGED;
}

static bool works(const struct port_judgement *port)
{
	return port->status == PORT_WORKING;
}

static bool is_for_jobs(const struct port_judgement *port)
{
	return works(port) && rule_serves_jobs(port->rule);
}

static const char *variable(const char *name, const char *value, struct arena *arena)
{
	char *text;
	const char *kept;

	text = memory_check(asprintf(&text, "FABRIC_CHECK_%s=%s", name, value) < 0 ? NULL : text);
	kept = arena_text(arena, text);
	free(text);
	return kept;
}

static const char *ports_that(bool (*is_wanted)(const struct port_judgement *), const struct quick_check *check,
			      struct arena *arena)
{
	size_t size = (check->facts.port_count + 1) * sizeof(check->facts.ports->label);
	char *list = arena_new(arena, size, 1);

	for (size_t i = 0; i < check->facts.port_count; i++)
		if (is_wanted(&check->judgement.ports[i]))
			text_append(list, size, "%s%s", list[0] ? " " : "", check->facts.ports[i].label);
	return list;
}

static struct program_result run_program(const struct task *task)
{
	const struct quick_check *check = task->run->check;
	struct arena arena = {0};
	const char *variables[] = {
		variable("NODE", task->run->request->node, &arena),
		variable("GROUP", check->group->name, &arena),
		variable("PORTS", ports_that(is_judged, check, &arena), &arena),
		variable("WORKING_PORTS", ports_that(works, check, &arena), &arena),
		variable("JOB_PORTS", ports_that(is_for_jobs, check, &arena), &arena),
		NULL,
	};
	struct program_result result = program_run(&(struct program_request){
		task->check->words, variables, .deadline_ms = task->deadline_ms - TO_ANSWER_MS});

	arena_free(&arena);
	return result;
}

/* The file holds its holder's deadline. */
static bool take_lock(int lock, int64_t deadline_ms, struct program_result *refusal)
{
	for (int64_t holders_ms; flock(lock, LOCK_EX | LOCK_NB) < 0; clock_sleep_ms(RETRY_MS)) {
		if (clock_now_ms() >= deadline_ms - TO_ANSWER_MS ||
		    (pread(lock, &holders_ms, sizeof(holders_ms), 0) == sizeof(holders_ms) &&
		     clock_now_ms() > holders_ms + DYING_MS)) {
			*refusal = no_answer(PROGRAM_TIMED_OUT, "an earlier run of it has not ended");
			return false;
		}
	}
	/* If the disk is full, those who come later wait out their deadline instead. */
	file_write_all(lock, &deadline_ms, sizeof(deadline_ms));
	return true;
}

static void run_in_child(void *context, int out)
{
	const struct task *task = context;
	const struct state *state = &task->run->request->state;
	struct program_result result;
	char path[PATH_MAX];
	int64_t stored_ms;
	int lock = -1;

	fcntl(out, F_SETFD, FD_CLOEXEC);
	if (state->access == STATE_WRITE) {
		state_path(state, task->subject, "turn", path);
		lock = open(path, O_RDWR | O_CREAT, 0600);
	}
	if (lock < 0) {
		result = run_program(task);
	} else if (take_lock(lock, task->deadline_ms, &result)) {
		bool is_shared = probe_cache_load(state, &task->cache, &result, sizeof(result), &stored_ms) &&
				 stored_ms > task->run->started_ms;

		if (!is_shared) {
			result = run_program(task);
			probe_cache_store(state, &task->cache, &result, sizeof(result));
		}
		/* A daemon that it has left behind must not keep the lock. */
		if ((is_shared || result.end != PROGRAM_TIMED_OUT) && ftruncate(lock, 0) == 0)
			flock(lock, LOCK_UN);
	}
	file_write_all(out, &result, sizeof(result));
}

static const struct site_result *result_under(const struct quick_check *check, const char *name,
					      const struct site_check **found)
{
	*found = check->site_results ? site_check_named(&check->group->site_checks, name) : NULL;
	return *found ? &check->site_results[*found - check->group->site_checks.items] : NULL;
}

/* Fills `result` with what is known already. The last good policy runs only what could excuse a failure. */
static bool is_due(const struct task *task, struct site_result *result)
{
	const struct quick_run *run = task->run;
	const struct site_check *current;
	int64_t stored_ms;

	if (probe_cache_load(&run->request->state, &task->cache, &result->program, sizeof(result->program),
			     &stored_ms))
		result->age = SITE_EARLIER_RESULT;
	if (!run->current)
		return site_check_is_due(task->check, run->request->site_hooks, result);

	const struct site_result *now = result_under(run->current, task->check->name, &current);

	if (now && site_check_hash(current) == task->cache.key)
		*result = *now;
	else if (now)
		return now->age == SITE_FRESH_RESULT && site_result_is_critical(now);
	return false;
}

static struct site_result answer_of(struct child *child)
{
	struct site_result result = {.age = SITE_FRESH_RESULT};

	if (child->length == sizeof(result.program))
		result.program = *(struct program_result *)child->output;
	else if (child->end == CHILD_ABANDONED)
		result.program = no_answer(PROGRAM_TIMED_OUT, "it did not end by its deadline");
	else
		result.program = no_answer(PROGRAM_NOT_RUN, "we could not make a process for it");
	child_free(child);
	return result;
}

void run_site_checks(const struct quick_run *run)
{
	struct quick_check *check = run->check;
	const struct site_checks *checks = &check->group->site_checks;

	if (!checks->count || !run->request->site_hooks)
		return;

	int64_t deadline_ms =
		run_collection(run, clock_now_ms(), check->settings->checks.deadline.quick_ms).deadline_ms;
	struct child children[MOST_SITE_CHECKS];
	size_t places[MOST_SITE_CHECKS], started = 0;

	check->site_results = memory_new(checks->count, sizeof(*check->site_results));
	for (size_t i = 0; i < checks->count; i++) {
		struct task task = {run, &checks->items[i], .deadline_ms = deadline_ms};

		task.cache = (struct probe_cache){task.subject, "status", site_check_hash(task.check)};
		TEXT_FORMAT(task.subject, "site-%016" PRIx64, task.cache.key);
		if (!is_due(&task, &check->site_results[i]))
			continue;
		places[started] = i;
		child_start(&children[started++], run_in_child, &task);
	}
	if (started)
		child_await(children, started, deadline_ms);
	for (size_t i = 0; i < started; i++)
		check->site_results[places[i]] = answer_of(&children[i]);
	run_judge(run);
}

void site_findings_add(struct quick_check *check, const struct severities *severities,
		       const struct policy_change *change)
{
	struct findings found = {0};

	if (!check->site_results)
		return;
	site_checks_judge(&check->group->site_checks, check->site_results, severities->of[CODE_SITE_CHECK],
			  severities->of[CODE_SITE_CHECK_UNKNOWN], &found);
	policy_change_excuse(change, &found);
	findings_append(&check->judgement.findings, &found);
	findings_free(&found);
}
