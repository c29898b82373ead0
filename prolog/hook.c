#include "prolog/hook.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "check/stable_policy.h"
#include "controller/config.h"
#include "record/known_faults.h"
#include "record/shortcuts.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"

enum { SLACK_SECONDS = 30, BETWEEN_PROBES_MS = 1000 };

/* libibverbs and UCX take orders from the environment and from the working directory. */
static void isolate(void)
{
	const char *given = getenv("SLURM_CONF");
	char *slurm_conf = given ? realpath(given, NULL) : NULL;

	clearenv();
	if (slurm_conf)
		setenv("SLURM_CONF", slurm_conf, 1);
	free(slurm_conf);
	if (chdir("/") < 0)
		perror("fabric-check: /");
	umask(022);
	/* Under RunInJob, stopping the job signals us too, while our drain may still have to be lifted. */
	signal(SIGTERM, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
}

int64_t hook_arm(struct actor *actor, enum hook hook, int64_t began_ms, int64_t wanted_probes_ms)
{
	struct slurm_timeouts timeouts = config_recent(actor->state).timeouts;
	/* Where Slurm allows it, waiting for the policy takes nothing from the probes. */
	struct hook_limits limits =
		hook_limits_ms(&timeouts, hook, clock_now_ms() - began_ms + wanted_probes_ms + BETWEEN_PROBES_MS);

	actor->has_whole_margin = hook_has_whole_margin(&timeouts, hook);
	actor->actions_end_ms = began_ms + limits.actions_ms;
	actor->whole_end_ms = began_ms + limits.whole_ms;
	child_wait_no_later_than(actor->whole_end_ms + HOOK_RECORD_MS);
	alarm((unsigned)(limits.whole_ms / 1000) + SLACK_SECONDS);
	return began_ms + limits.probes_ms;
}

static void obey_off_switch(struct quick_check *check)
{
	static struct settings off;

	if (access(OFF_SWITCH, F_OK) != 0)
		return;
	off = *check->settings;
	off.mode = MODE_OFF;
	check->settings = &off;
}

void hook_begin(const struct job *job, const char *policy_path, struct quick_check *check, struct state *state)
{
	struct error error;

	alarm(PROGRAM_START_SECONDS);
	policy_load_stable(check, policy_path, job->node);
	obey_off_switch(check);
	alarm(PROGRAM_START_SECONDS);
	isolate();
	*state = (struct state){STATE_WRITE, STATE_DIRECTORY, job->node};
	if (!state_prepare(state, &error)) {
		hook_log(job, error.text);
		state->access = STATE_NONE;
	}
}

void hook_log(const struct job *job, const char *line)
{
	char prefix[32] = "";

	if (job->id)
		TEXT_FORMAT(prefix, "job %u: ", job->id);
	fprintf(stderr, "%s%s\n", prefix, line);
	openlog("fabric-check", 0, LOG_DAEMON);
	syslog(LOG_WARNING, "%s%s", prefix, line);
}

void hook_describe(const struct job *job, const struct findings *findings, char *buffer, size_t size)
{
	finding_describe(job->node, findings_worst(findings), buffer, size);
	if (findings->count > 1)
		text_append(buffer, size, " (and %zu more)", findings->count - 1);
}

void hook_foresee(const struct quick_check *check, const struct job *job, struct record_request *to_record)
{
	struct settings enforced = *check->settings;

	if (!check->group || !check->judgement.ports)
		return;
	enforced.mode = MODE_ENFORCE;

	struct response response =
		response_for_job(&enforced, &check->facts, &check->judgement, job && job_is_on_one_node(job));

	to_record->would_drain = response.drain_for;
	to_record->would_stop_job = job && response.stop_for && !job_is_spared(job, &check->policy->jobs);
}

enum drain_state hook_drain_if_due(const struct actor *actor, struct quick_check *check,
				   struct record_request *to_record)
{
	struct findings *findings = &check->judgement.findings;
	struct response response = response_decide(check->settings, findings, check->facts.stack.uptime_ms);
	struct bad_node bad_node = {actor->job->node, response.drain_for, false};
	enum drain_state state = DRAIN_NOT_TRIED;
	char line[1024];

	if (findings->count == 0)
		return state;
	/* A sweep may write no record, which would do this. */
	shortcuts_withdraw(actor->state);
	known_faults_mark(actor->state, clock_now_ms(), findings);
	hook_foresee(check, NULL, to_record);
	hook_describe(actor->job, findings, line, sizeof(line));
	if (response.drain_for) {
		state = act(actor, &(struct action_request){.bad_nodes = &bad_node, .bad_node_count = 1}).drain;
		TEXT_APPEND(line, "; the node is %s", drain_state_text(state));
		to_record->drained = state == DRAIN_DONE;
	}
	hook_log(actor->job, line);
	return state;
}
