#include "peer/coordinator.h"

#include <stdlib.h>

#include "peer/kinds.h"
#include "policy/pairs/actions.h"
#include "policy/pairs/node_findings.h"
#include "util/clock.h"

enum { APPLY_MS = 5000, HANG_UP_MS = 1000 };

struct coordinator {
	const struct coordinator_plan *plan;
	const struct session *session;
	struct roster roster;
	struct pair_check pair_check;
	struct peer_result *peer_results;
	struct end end;
	char what_was_done[200];
};

static bool awaits_action(const struct coordinator *self, size_t node_id)
{
	return self->session->members[node_id].quick.has_arrived && !self->roster.peers[node_id].is_handled;
}

static void note_drains(struct coordinator *self, const struct actions *actions, const struct action_result *result)
{
	for (size_t i = 0; i < actions->bad_node_count && i < MOST_DRAINS_TOLD; i++)
		for (size_t node_id = 0; result->was_drained[i] && node_id < self->session->node_count; node_id++)
			self->peer_results[node_id].was_drained |=
				self->session->members[node_id].name == actions->bad_nodes[i].node;
}

static void carry_out(struct coordinator *self, struct actions *actions)
{
	struct action_request request = {.stop_why = actions->stop_why[0] ? actions->stop_why : NULL,
					 .bad_nodes = actions->bad_nodes,
					 .bad_node_count = actions->bad_node_count};

	if (self->plan->act && (request.stop_why || request.bad_node_count)) {
		roster_broadcast(&self->roster, (struct header){MESSAGE_WAIT, .number = ACT_DEADLINE_MS}, NULL);

		struct action_result result = self->plan->act(self->plan->context, &request);

		note_drains(self, actions, &result);
		self->end.job_is_stopped |= action_stopped_job(&result);
		if (!self->what_was_done[0])
			action_describe_result(&result, self->what_was_done, sizeof(self->what_was_done));
	}
	free(actions->bad_nodes);
}

static void add_quick_results(const struct coordinator *self, struct actions *actions)
{
	for (size_t node_id = 0; node_id < self->session->node_count; node_id++)
		if (awaits_action(self, node_id))
			actions_add_for_quick_result(actions, &self->session->members[node_id]);
}

static void send_results(struct coordinator *self)
{
	struct hub *hub = &self->roster.hub;

	for (size_t node_id = 0; node_id < self->session->node_count; node_id++) {
		if (!awaits_action(self, node_id))
			continue;
		self->roster.peers[node_id].is_handled = true;
		hub_send(hub, node_id, (struct header){.type = MESSAGE_PEER_RESULT}, &self->peer_results[node_id]);
		hub_send(hub, node_id, (struct header){.type = MESSAGE_END}, &self->end);
	}
}

/* Also adds the nodes' own findings to the pair check's. They stay out of `end.finding`, which all nodes adopt. */
static void write_end(struct coordinator *self)
{
	struct pair_check *pair_check = &self->pair_check;
	const struct node_finding *worst = node_findings_worst(pair_check);
	struct summary summary = summary_of(pair_check);
	struct end *end = &self->end;
	char text[DESCRIPTION_BYTES];

	end->lowered_mtu_bytes = end->job_is_stopped ? NOT_KNOWN : pair_check->lowered_mtu_bytes;
	end->has_finding = worst != NULL;
	if (worst)
		end->finding = worst->finding;
	for (size_t i = 0; i < pair_check->member_count; i++) {
		struct findings one = {0};

		if (!pair_check->members[i].quick.worst)
			continue;
		findings_add_copy(&one, pair_check->members[i].quick.worst);
		pair_check_add_finding(pair_check, (int)i, &one);
	}
	worst = node_findings_worst(pair_check);
	if (worst) {
		node_finding_describe(pair_check, worst, end->line, DESCRIPTION_BYTES);
		if (pair_check->node_finding_count > 1)
			TEXT_APPEND(end->line, " (and %zu more)", pair_check->node_finding_count - 1);
		TEXT_APPEND(end->line, "%s", self->what_was_done);
	}
	if (end->lowered_mtu_bytes != NOT_KNOWN && (!worst || worst->finding.code != CODE_PEER_MTU))
		TEXT_APPEND(end->line, "%slowered to UCX_RC_PATH_MTU=%d", worst ? "; " : "",
			    end->lowered_mtu_bytes);
	summary_describe(&summary, text, sizeof(text));
	if (self->roster.has_begun)
		TEXT_JOIN(end->line, "; ", text);
}

static void test_pairs(struct coordinator *self)
{
	struct pair_check *pair_check = &self->pair_check;
	struct roster *roster = &self->roster;

	roster->has_begun =
		(roster->is_by_hand || !roster->has_failed_node) && node_findings_policies_agree(pair_check);
	if (roster->has_begun) {
		pair_check->may_lower_mtu &= roster->is_by_hand || mtu_is_safe_to_lower(pair_check);
		pair_check_run(pair_check);
		node_findings_spare_lone_groups(pair_check);
		node_findings_add_for_gaps(pair_check, self->session->checks->deadline.full_ms);
	}
	node_findings_apply_severities(pair_check, clock_today());
	self->peer_results = peer_results_of(pair_check);
}

static void act_and_announce(struct coordinator *self)
{
	struct actions actions = {0};

	actions_add_for_findings(&actions, &self->pair_check);
	add_quick_results(self, &actions);
	carry_out(self, &actions);
	write_end(self);
	self->roster.end = &self->end;
	send_results(self);
}

static void commit_lowered_mtu(struct coordinator *self)
{
	struct actions actions = {0};

	roster_await_all(&self->roster, true, APPLY_MS);
	actions_add_for_unapplied_mtu(&actions, &self->pair_check);
	carry_out(self, &actions);
	roster_broadcast(&self->roster, (struct header){.type = MESSAGE_COMMIT}, NULL);
}

static void serve_latecomers(struct coordinator *self)
{
	struct actions actions = {0};

	/* Nodes still in their quick check would otherwise try a closed port until their deadline. */
	if (!self->roster.has_begun)
		roster_gather(&self->roster, false);
	if (!self->end.job_is_stopped)
		return;
	add_quick_results(self, &actions);
	/* The job is stopped already, so only the drains remain. */
	actions.stop_why[0] = '\0';
	carry_out(self, &actions);
	send_results(self);
}

void coordinator_run(const struct coordinator_plan *plan, int listener, int out)
{
	const struct session *session = plan->session;
	struct coordinator self = {.plan = plan, .session = session};

	self.pair_check = (struct pair_check){
		.policy = plan->policy,
		.members = session->members,
		.member_count = session->node_count,
		.first_member = session->first,
		.schedule = plan->schedule,
		.may_lower_mtu = plan->may_lower_mtu,
		.largest_bytes = session->checks->max_message_bytes * kind_table[PAIR_TEST_VERBS].size_factor,
		.kind_title = kind_title,
		.run_round = roster_run_round,
		.context = &self.roster,
		.lowered_mtu_bytes = NOT_KNOWN,
	};
	roster_open(&self.roster, session, listener);
	self.roster.is_by_hand = !plan->act;
	roster_gather(&self.roster, plan->act != NULL);
	if (!self.roster.other_version) {
		test_pairs(&self);
		act_and_announce(&self);
		if (self.end.lowered_mtu_bytes != NOT_KNOWN && plan->act)
			commit_lowered_mtu(&self);
		serve_latecomers(&self);
	}
	roster_await_all(&self.roster, false, HANG_UP_MS);
	if (plan->conclude && !self.roster.other_version)
		plan->conclude(plan->context, &self.pair_check, out);
	free(self.peer_results);
	pair_check_free(&self.pair_check);
	roster_close(&self.roster);
}
