/* The prolog's part in a full check. */
#include "controller/config.h"
#include "policy/pairs/actions.h"
#include "prolog/stages.h"
#include "record/result.h"

static struct action_result act_for_all(const void *actor, const struct action_request *action)
{
	return act(actor, action);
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
	TEXT_FORMAT(full->session.name, "job %u start %d", job->id, job->restarts);
	TEXT_COPY(full->session.munge_socket, setup.munge_socket);
	full->asks_slurm = true;
	full->plan = (struct coordinator_plan){
		.policy = prolog->check.policy,
		.schedule = SCHEDULE_TWO_PARTNERS,
		.may_lower_mtu = mtu_can_reach_every_rank(job, full->session.members, full->session.node_count),
		.act = act_for_all,
		.context = &prolog->actor,
	};
	hook_arm(&prolog->check.settings->checks.deadline, &full->session.checks->deadline);
	full_begin(full);
}

bool peers_test(struct prolog *prolog)
{
	struct full_check *full = &prolog->full;
	const struct quick_check *check = &prolog->check;
	const struct finding *own = findings_worst(&check->judgement.findings);
	char line[DESCRIPTION_BYTES] = "";

	if (own)
		finding_describe(prolog->job->node, own, line, sizeof(line));
	/* An empty file is no result, but shows another job's full check that it is not alone here. */
	if (prolog->state.access == STATE_WRITE)
		result_reserve(prolog->job->node, prolog->job->id);
	full->agent.job_id = prolog->job->id;
	full->agent.response =
		response_decide(check->settings, &check->judgement.findings, check->facts.stack.uptime_ms);
	prolog->to_record.own_findings = prolog->check.judgement.findings.count;
	full_take_part(full, &prolog->check);
	if (full->agent.met_other_version) {
		TEXT_APPEND(full->trouble.text, ", so the quick check ran");
		prolog->level = LEVEL_QUICK;
		prolog->remark = full->trouble.text;
		hook_log(prolog->job, prolog->remark);
	}
	if (!full->has_end)
		return false;
	if (line[0])
		hook_log(prolog->job, line);
	prolog->to_record.peer_result = full->agent.has_peer_result ? &full->agent.peer_result : NULL;
	prolog->to_record.drained = full->agent.peer_result.was_drained;
	prolog->to_record.job_stopped = full->end.job_is_stopped;
	if (full->end.lowered_mtu_bytes != NOT_KNOWN)
		quick_lower_mtu(&prolog->check, full->end.lowered_mtu_bytes);
	if (full_is_coordinated_here(full)) {
		hook_log(prolog->job, full->end.line);
		if (prolog->check.settings->mode >= MODE_EXPORT)
			TEXT_COPY(prolog->warning, full->end.line);
	}
	return true;
}

void peers_leave(struct prolog *prolog, bool has_left_result)
{
	struct full_check *full = &prolog->full;
	char why[400];

	/* Unless we confirm, the coordinator stops the job. If it is lost just then, others may lack the MTU. */
	if (full->has_end && full->end.lowered_mtu_bytes != NOT_KNOWN && has_left_result &&
	    !agent_confirm(&full->agent)) {
		TEXT_FORMAT(why, "%s: peer-absent the first node was lost before every node had UCX_RC_PATH_MTU=%d",
			    prolog->job->node, full->end.lowered_mtu_bytes);
		hook_log(prolog->job, why);
		if (prolog->check.settings->mode == MODE_ENFORCE)
			act(&prolog->actor, &(struct action_request){.stop_why = why});
	}
	full_finish(full);
	child_free(&full->coordinator);
}
