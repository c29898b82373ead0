#include "prolog/prolog.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "prolog/act.h"
#include "prolog/quick.h"
#include "prolog/record/result.h"
#include "util/contract.h"
#include "util/job_files.h"

enum { LINE_BYTES = 1024, SLACK_SECONDS = 15 };

/* libibverbs and UCX take orders from the environment and from the working directory. */
static void isolate(void)
{
	const char *given = getenv("SLURM_CONF");
	char *slurm_conf = given ? strdup(given) : NULL;

	clearenv();
	if (slurm_conf)
		setenv("SLURM_CONF", slurm_conf, 1);
	free(slurm_conf);
	if (chdir("/") < 0)
		perror("fabric-check: /");
	umask(022);
	/* Under RunInJob, stopping the job signals us too, while our drain may still have to step back. */
	signal(SIGTERM, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
}

/* The plugin passes our standard error on to slurmd's log. */
static void record(const struct job *job, const char *line)
{
	fprintf(stderr, "job %u: %s\n", job->id, line);
	openlog("fabric-check", 0, LOG_DAEMON);
	syslog(LOG_WARNING, "job %u: %s", job->id, line);
}

/* Sets `remark` where the job does not get what it or the policy asked for. */
static enum level choose_level(const struct job *job, const struct settings *settings, const char **remark)
{
	const struct checks *checks = &settings->checks;
	bool is_large = checks->full_from_nodes != NOT_KNOWN && job->node_count >= (size_t)checks->full_from_nodes;
	bool is_allowed = checks->allowed_levels & BIT(job->asked_level);

	if (settings->mode == MODE_OFF || (job->asked_level == LEVEL_OFF && is_allowed))
		return LEVEL_OFF;
	if (job->asked_level == LEVEL_OFF)
		*remark = "the policy does not allow --fabric-check=off, so the quick check ran";
	else if (job->asked_level == LEVEL_FULL && !is_allowed)
		*remark = "the policy does not allow --fabric-check=full, so the quick check ran";
	else if (job->asked_level == LEVEL_FULL || is_large)
		*remark = "this version has no full check, so the quick check ran";
	return LEVEL_QUICK;
}

static void run_quick(struct quick_check *check, const struct job *job, const struct state *state,
		      const char *sysroot)
{
	struct quick_request request = {
		.node = job->node,
		.sysroot = sysroot,
		.job_nodes = job->nodes,
		.node_list = job->list_is_partial      ? NODE_LIST_PARTIAL
			     : job_is_on_one_node(job) ? NODE_LIST_WHOLE
						       : NODE_LIST_WHOLE_IF_ALLOC,
		.state = *state,
		.may_reuse = job_is_on_one_node(job),
	};

	quick_run(check, &request);
}

/* Acts on the findings, and puts in `warning` what this node has to tell the job, if anything. */
static void respond(const struct quick_check *check, const struct job *job, const struct state *state,
		    char warning[LINE_BYTES])
{
	const struct findings *findings = &check->judgement.findings;
	struct action action = {job, state, check->policy ? &check->policy->drain : NULL,
				outcome_decide(check->settings, findings, check->facts.stack.uptime_ms)};
	struct deeds deeds = act_on_outcome(&action);
	char why[600], line[LINE_BYTES];

	act_describe(job, findings_worst(findings), why, sizeof(why));
	TEXT_COPY(line, why);
	if (findings->count > 1)
		TEXT_APPEND(line, " (and %zu more)", findings->count - 1);
	if (action.outcome.drain_for)
		TEXT_APPEND(line, "; the node is %s", drain_state_text(deeds.drain));
	TEXT_APPEND(line, "; the job %s", stop_state_text(deeds.stop));
	if (deeds.excluded)
		TEXT_APPEND(line, ", and now excludes the node");
	record(job, line);

	bool runs = deeds.stop == STOP_NOT_TRIED || deeds.stop == STOP_LET_RUN;

	if (check->settings->mode >= MODE_EXPORT && (!runs || act_claim_warning(job, why)))
		text_format(warning, LINE_BYTES, "%s", line);
}

static unsigned longest_run_seconds(const struct deadlines *deadline)
{
	return (unsigned)((deadline->quick_ms + deadline->ucx_ms + ACT_DEADLINE_MS) / 1000) + SLACK_SECONDS;
}

static bool leads_a_later_group(const struct quick_check *check, const struct job *job)
{
	if (!check->group || check->policy->groups.count == 1 || job->rank == 0 || !job->nodes)
		return false;

	struct error ignored;
	struct hosts *nodes = hosts_parse(job->nodes, &ignored);
	char node[LONGEST_NODE_NAME] = "";

	while (nodes && hosts_shift(nodes, node, sizeof(node)) &&
	       policy_group_of(check->policy, node) != check->group)
		continue;
	hosts_free(nodes);
	return text_equal(node, job->node);
}

static void leave_result(const struct quick_check *check, const struct job *job, const char *warning)
{
	struct result result = {
		.node = job->node,
		.job_id = job->id,
		.is_on_one_node = job_is_on_one_node(job),
		.wants_settings = job->wants_settings,
		.leads_a_later_group = leads_a_later_group(check, job),
		.variables = &check->variables,
		.expectations = &check->expectations,
		.dat_conf = check->facts.dapl.registry,
		.warning = warning,
		.memlock_least_bytes = check->memlock_least_bytes,
	};
	struct error error;

	if (!result_write(&result, &error))
		record(job, error.text);
}

void prolog_run(const struct job *job, const char *policy_path, const char *sysroot)
{
	struct state state = {STATE_WRITE, STATE_DIRECTORY, job->node};
	struct quick_check check;
	struct error error;
	char warning[LINE_BYTES] = "";
	const char *remark = NULL;

	alarm(PROGRAM_START_SECONDS);
	job_files_remove(job->node, job->id);
	quick_prepare(&check, policy_path, job->node);
	alarm(longest_run_seconds(&check.settings->checks.deadline));
	isolate();
	if (!state_prepare(&state, &error)) {
		record(job, error.text);
		state.access = STATE_NONE;
	}

	enum level level = choose_level(job, check.settings, &remark);

	if (level != LEVEL_OFF) {
		run_quick(&check, job, &state, sysroot);
		if (check.judgement.findings.count)
			respond(&check, job, &state, warning);
	}
	/* Every node knows the remark, so the first can speak for all without asking the controller. */
	if (remark && job->rank == 0 && job->id == job->leader_id && check.settings->mode >= MODE_EXPORT)
		TEXT_JOIN(warning, "; ", remark);
	quick_conclude(&check, level);
	if (state.access == STATE_WRITE)
		leave_result(&check, job, warning);
	quick_free(&check);
}

void epilog_run(const struct job *job)
{
	job_files_remove(job->node, job->id);
}
