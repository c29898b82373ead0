/* The prolog's part in a full check or link test. */
#include "controller/config.h"
#include "policy/pairs/actions.h"
#include "prolog/stages.h"
#include "record/known_faults.h"
#include "record/result.h"

static struct action_result act_for_all(const void *actor, const struct action_request *action)
{
	return act(actor, action);
}

static struct session_limit limit_of(const struct prolog *prolog, const struct slurm_timeouts *timeouts)
{
	const struct deadlines *deadline = &prolog->full.session.checks->deadline;
	int64_t wanted_ms = deadline->quick_ms + deadline->ucx_ms + deadline->full_ms;
	struct hook_limits allowed = hook_limits_ms(timeouts, HOOK_PROLOG, wanted_ms);
	struct session_limit limit = {prolog->probes_end_ms, prolog->actions_end_ms, ""};

	if (allowed.probes_ms < wanted_ms)
		TEXT_FORMAT(limit.more_time, "; a higher %s in slurm.conf would give the full check more time",
			    prolog_limit_name(timeouts, wanted_ms));
	return limit;
}

/* `full.trouble` says why. */
static void do_without(struct prolog *prolog)
{
	TEXT_APPEND(prolog->full.trouble.text, ", so the quick check ran");
	prolog->level = LEVEL_QUICK;
	prolog->remark = prolog->full.trouble.text;
	hook_log(prolog->job, prolog->remark);
}

static void plan_session(struct prolog *prolog, const struct slurm_setup *setup)
{
	const struct job *job = prolog->job;
	struct full_check *full = &prolog->full;

	TEXT_FORMAT(full->session.name, "job %u start %d", job->id, job->restarts);
	TEXT_COPY(full->session.munge_socket, setup->munge_socket);
	full->session.slurm_key = setup->key;
	full->asks_slurm = true;
	full->plan = (struct coordinator_plan){
		.policy = prolog->check.policy,
		.schedule = SCHEDULE_TWO_PARTNERS,
		.may_lower_mtu = mtu_can_reach_every_rank(job, full->session.members, full->session.node_count),
		.job_was_restarted = job->restarts > 0,
		.act = act_for_all,
		.context = &prolog->actor,
	};
	full->session.limit = limit_of(prolog, &setup->timeouts);
}

void peers_begin_link_test(struct prolog *prolog)
{
	struct slurm_setup setup = config_recent(&prolog->state);
	struct session *session = &prolog->full.session;
	struct error ignored;

	prolog->has_peers = setup.prologs_see_whole_job && prolog->job->nodes &&
			    session_open_link_test(session, prolog->check.policy, prolog->job, &ignored) &&
			    session->expected_count > 1;
	if (!prolog->has_peers)
		return;
	plan_session(prolog, &setup);
	prolog->link = (struct link_test){.full = &prolog->full, .state = &prolog->state};
	link_begin(&prolog->link);
	prolog->link.standbys.serve = kind_serve_verbs;
	prolog->check.standbys = &prolog->link.standbys;
}

void peers_begin(struct prolog *prolog)
{
	const struct job *job = prolog->job;
	struct full_check *full = &prolog->full;
	struct slurm_setup setup = job->node_count > 1 ? config_read(&prolog->state) : (struct slurm_setup){0};
	struct error error;

	if (job->node_count > 1 && (!setup.prologs_see_whole_job || !job->nodes)) {
		prolog->level = LEVEL_QUICK;
		prolog->remark = "the full check needs PrologFlags=Alloc, so the quick check ran";
		return;
	}
	if (job->node_count <= 1 ||
	    !session_open(&full->session, job->nodes, job->node, prolog->check.policy, job, &error) ||
	    full->session.expected_count < 2) {
		if (job->asked_level == LEVEL_FULL)
			prolog->remark = "full check: the job has no two nodes to test between";
		return;
	}
	/* Without a policy we can say so to the first node, but we can't act for the others. */
	prolog->has_peers = full->session.members[full->session.own].is_expected &&
			    (prolog->check.policy || !full_is_coordinated_here(full));
	if (!prolog->has_peers)
		return;
	plan_session(prolog, &setup);
	/* Where Slurm needs munged too, it can only be restarting. */
	prolog->has_peers =
		(setup.uses_munge && !full->session.checks->key_file) || join_is_possible(&full->session, &error);
	if (prolog->has_peers) {
		full_begin(full);
	} else {
		error_set(&full->trouble, "the full check needs a credential, and %.80s can make none (%.300s)",
			  job->node, error.text);
		do_without(prolog);
	}
}

/* Only a test between nodes can show a fault between nodes, or that it is gone. */
static void remember_peer_result(struct prolog *prolog)
{
	struct peer_result *result = &prolog->full.agent.peer_result;
	struct findings own = {prolog->check.judgement.findings.items, prolog->to_record.own_findings};

	if (result->is_blamed)
		known_faults_mark(&prolog->state, prolog->began_ms, &(struct findings){&result->finding, 1});
	else if (result->is_proved)
		known_faults_forget_absent(&prolog->state, &own, true);
}

static void foresee_blame(struct prolog *prolog)
{
	const struct quick_check *check = &prolog->check;
	struct peer_result *result = &prolog->full.agent.peer_result;
	struct settings enforced = *check->settings;

	enforced.mode = MODE_ENFORCE;

	struct response response = response_decide(
		&enforced, &(struct findings){&result->finding, result->is_blamed}, check->facts.stack.uptime_ms);

	prolog->to_record.would_drain |= response.drain_for != NULL;
	prolog->to_record.would_stop_job |=
		response.stop_for && check->policy && !job_is_spared(prolog->job, &check->policy->jobs);
}

static void prepare_agent(struct prolog *prolog)
{
	struct agent *agent = &prolog->full.agent;
	const struct quick_check *check = &prolog->check;

	/* An empty file is no result, but shows another job's tests that they are not alone here. */
	if (prolog->state.access == STATE_WRITE)
		result_reserve(prolog->job->node, prolog->job->id);
	agent->can_lower_mtu = prolog->state.access == STATE_WRITE;
	agent->job_id = prolog->job->id;
	agent->state = &prolog->state;
	agent->knows_peer_fault = known_faults_expect_peer_fault(&prolog->state);
	prolog->to_record.own_findings = check->judgement.findings.count;
}

static void adopt_end(struct prolog *prolog)
{
	struct full_check *full = &prolog->full;

	remember_peer_result(prolog);
	foresee_blame(prolog);
	prolog->to_record.peer_result = full->agent.has_peer_result ? &full->agent.peer_result : NULL;
	prolog->to_record.drained |= full->agent.peer_result.was_drained;
	prolog->to_record.job_stopped |= full->end.job_is_stopped;
	quick_adopt_rail_reach(&prolog->check, &prolog->state, full->end.rail_reach);
	if (full->end.a_node_has_no_port)
		quick_allow_tcp(&prolog->check, prolog->sysroot);
	if (full->end.lowered_mtu_bytes != NOT_KNOWN)
		quick_lower_mtu(&prolog->check, full->end.lowered_mtu_bytes);
	if (full_is_coordinated_here(full) && full->end.line[0]) {
		hook_log(prolog->job, full->end.line);
		if (prolog->check.settings->mode >= MODE_EXPORT)
			TEXT_JOIN(prolog->warning, "; ", full->end.line);
	}
}

bool peers_test(struct prolog *prolog)
{
	struct full_check *full = &prolog->full;
	const struct quick_check *check = &prolog->check;
	const struct finding *own = findings_worst(&check->judgement.findings);
	char line[DESCRIPTION_BYTES] = "";

	if (own)
		finding_describe(prolog->job->node, own, line, sizeof(line));
	prepare_agent(prolog);
	full->agent.response = response_for_job(check->settings, &check->facts, &check->judgement, false);
	full_take_part(full, &prolog->check);
	if (full->agent.met_other_version)
		do_without(prolog);
	if (!full->has_end)
		return false;
	if (line[0])
		hook_log(prolog->job, line);
	adopt_end(prolog);
	return true;
}

static void meet_for_link_test(struct prolog *prolog, bool has_no_port)
{
	struct full_check *full = &prolog->full;
	char line[LINE_BYTES];

	prepare_agent(prolog);
	full->agent.response = (struct response){.fault.leaves_no_port = has_no_port};
	link_take_part(&prolog->link, &prolog->check);
	prolog->peers_keep_tcp = has_no_port && full->has_end && full->end.a_node_has_no_port &&
				 full->agent.met_count == full->session.expected_count;
	if (prolog->link.is_first_miss &&
	    TEXT_FORMAT(line, "no link test: %s; see fabric-check doctor", full->trouble.text))
		hook_log(prolog->job, line);
}

/* Acting can outlast the meeting, and if the job runs the others must know of a node with no port. So that meets
 * first. */
bool peers_test_links(struct prolog *prolog)
{
	struct full_check *full = &prolog->full;
	bool has_no_port = node_has_no_job_port(&prolog->check.facts, &prolog->check.judgement);

	if (!has_no_port)
		respond_alone(prolog);
	if (prolog->to_record.job_stopped)
		link_leave(&prolog->link);
	else
		meet_for_link_test(prolog, has_no_port);
	standbys_dismiss(&prolog->link.standbys);
	if (has_no_port)
		respond_alone(prolog);
	if (!full->has_end)
		return false;
	if (full->end.has_finding)
		findings_add_copy(&prolog->check.judgement.findings, &full->end.finding);
	/* A brief burst is no measure to keep beside the full check's. */
	for (size_t i = 0; i < MOST_RAILS; i++)
		full->agent.peer_result.kbps[i] = NOT_KNOWN;
	adopt_end(prolog);
	return full->end.job_is_stopped;
}

void peers_hang_up(struct prolog *prolog)
{
	channel_close(&prolog->full.agent.channel);
}

void peers_leave(struct prolog *prolog)
{
	full_finish(&prolog->full);
	child_free(&prolog->full.coordinator);
}
