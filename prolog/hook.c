#include "prolog/hook.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "check/stable_policy.h"
#include "util/clock.h"
#include "util/contract.h"

enum { SLACK_SECONDS = 30 };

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

void hook_arm(const struct deadlines *own, const struct deadlines *first)
{
	int64_t ms = own->quick_ms + own->ucx_ms + ACT_DEADLINE_MS;

	/* Doctor holds Slurm's timeouts against this sum. The alarm comes well after it. */
	act_end_by(clock_now_ms() +
		   (first ? MAX(ms, first->quick_ms + first->ucx_ms + ACT_DEADLINE_MS) + first->full_ms : ms));
	if (first)
		ms += first->quick_ms + first->ucx_ms + first->full_ms + 2 * (int64_t)ACT_DEADLINE_MS;
	alarm((unsigned)(ms / 1000) + SLACK_SECONDS);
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
	hook_arm(&check->settings->checks.deadline, NULL);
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

bool hook_drain_if_due(const struct job *job, const struct state *state, const struct quick_check *check)
{
	const struct findings *findings = &check->judgement.findings;
	struct response response = response_decide(check->settings, findings, check->facts.stack.uptime_ms);
	struct bad_node bad_node = {job->node, response.drain_for, false};
	struct actor actor = {job, state, check->policy ? &check->policy->drain : NULL};
	struct action_result result =
		act(&actor, &(struct action_request){NULL, &bad_node, response.drain_for != NULL, {0}});
	char line[1024];

	if (findings->count == 0)
		return false;
	hook_describe(job, findings, line, sizeof(line));
	if (response.drain_for)
		TEXT_APPEND(line, "; the node is %s", drain_state_text(result.drain));
	hook_log(job, line);
	return result.drain == DRAIN_DONE;
}
