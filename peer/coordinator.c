#include "peer/coordinator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "peer/kinds.h"
#include "policy/pairs/across_rails.h"
#include "policy/pairs/actions.h"
#include "policy/pairs/node_findings.h"
#include "util/clock.h"

/* Actions end this much before the limit, so that the nodes still learn what was done. */
enum { ANNOUNCE_MS = 400 };

struct coordinator {
	const struct coordinator_plan *plan;
	const struct session *session;
	struct roster roster;
	struct pair_check pair_check;
	struct peer_result *peer_results;
	struct end end;
	bool has_latecomers;
	char why[DESCRIPTION_BYTES], what_was_done[400]; /* of the action that settled the job's fate */
};

static void note_drains(struct coordinator *self, const struct actions *actions, const struct action_result *result)
{
	for (size_t i = 0; i < actions->bad_node_count && i < MOST_DRAINS_TOLD; i++)
		for (size_t node_id = 0; result->was_drained[i] && node_id < self->session->node_count; node_id++)
			self->roster.peers[node_id].was_drained |=
				self->session->members[node_id].name == actions->bad_nodes[i].node;
}

static void carry_out(struct coordinator *self, const struct actions *actions)
{
	/* For a job that is stopped already, only the nodes remain. */
	struct action_request request = {.stop_why = actions->stops_job && !self->end.job_is_stopped ? actions->why
												     : NULL,
					 .bad_nodes = actions->bad_nodes,
					 .bad_node_count = actions->bad_node_count,
					 .fault = actions->fault};

	if (!self->plan->act || (!request.stop_why && !request.bad_node_count))
		return;
	roster_broadcast(&self->roster, (struct header){MESSAGE_WAIT, .number = ACT_DEADLINE_MS}, NULL);
	if (self->roster.limit.actions_end_ms)
		request.end_ms = self->roster.limit.actions_end_ms - ANNOUNCE_MS;

	struct action_result result = self->plan->act(self->plan->context, &request);

	note_drains(self, actions, &result);
	self->end.job_is_stopped |= action_stopped_job(&result);
	if (!request.stop_why && self->why[0])
		return;
	if (!actions->why_is_of_first_drain)
		result.drain = DRAIN_NOT_TRIED;
	TEXT_COPY(self->why, actions->why);
	action_describe_result(&result, self->what_was_done, sizeof(self->what_was_done));
	if (actions->failed_node && !self->end.job_is_stopped && !drain_keeps_jobs_away(result.drain))
		TEXT_APPEND(self->what_was_done, "; to avoid the node, add --exclude=%s", actions->failed_node);
}

/* Acts on these, and on each quick result that has come in since the last time. Frees the actions. */
static void act_with_quick_results(struct coordinator *self, struct actions *actions)
{
	const struct member *members = self->session->members;
	struct peer_state *peers = self->roster.peers;

	for (size_t node_id = 0; node_id < self->session->node_count; node_id++)
		if (members[node_id].quick.has_arrived && !peers[node_id].is_acted_for)
			actions_add_for_quick_result(actions, &members[node_id]);
	for (size_t node_id = 0; node_id < self->session->node_count; node_id++) {
		if (peers[node_id].is_acted_for && !self->end.job_is_stopped)
			actions_avoid(actions, &members[node_id]);
		peers[node_id].is_acted_for = members[node_id].quick.has_arrived;
	}
	carry_out(self, actions);
	free(actions->bad_nodes);
}

/* A failed quick check is acted on at once. Only the action shows whether there is still a job to test for. */
static void gather(struct coordinator *self)
{
	struct roster *roster = &self->roster;

	while (!self->end.job_is_stopped) {
		roster_gather(roster, !roster->is_by_hand);
		if (roster->is_by_hand || !roster->has_worse_fault || roster->other_version)
			return;
		roster->has_worse_fault = false;
		act_with_quick_results(self, &(struct actions){0});
		/* Nobody could join meanwhile. */
		if (self->session->members[self->session->first].quick.has_arrived ||
		    clock_now_ms() > roster->from_ms)
			roster_restart_clock(roster);
	}
}

static void send_results(struct coordinator *self)
{
	struct hub *hub = &self->roster.hub;

	for (size_t node_id = 0; node_id < self->session->node_count; node_id++) {
		struct peer_state *peer = &self->roster.peers[node_id];

		if (!peer->is_acted_for || peer->has_end)
			continue;
		peer->has_end = true;
		self->peer_results[node_id].was_drained = peer->was_drained;
		hub_send(hub, node_id, (struct header){.type = MESSAGE_PEER_RESULT}, &self->peer_results[node_id]);
		roster_send_end(&self->roster, node_id);
	}
}

/* Empty unless it was Slurm's limit that cut the tests short, or kept a node from coming. */
static const char *more_time(const struct coordinator *self)
{
	const struct roster *roster = &self->roster;
	bool was_hurried = roster->deadline_ms - roster->from_ms < self->session->checks->deadline.full_ms;

	return was_hurried && (self->pair_check.ran_out_of_time || self->has_latecomers) ? roster->limit.more_time
											 : "";
}

/* Also adds the nodes' own findings to the pair check's. They stay out of `end.finding`, which all nodes adopt. */
static void write_end(struct coordinator *self)
{
	struct pair_check *pair_check = &self->pair_check;
	const struct node_finding *worst = node_findings_worst(pair_check);
	struct end *end = &self->end;
	char text[DESCRIPTION_BYTES];

	end->lowered_mtu_bytes = end->job_is_stopped ? NOT_KNOWN : pair_check->lowered_mtu_bytes;
	for (size_t i = 0; i < pair_check->member_count; i++)
		end->a_node_has_no_port |= pair_check->members[i].quick.fault.leaves_no_port;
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
		if (!self->why[0])
			node_finding_describe(pair_check, worst, self->why, sizeof(self->why));
		TEXT_COPY(end->line, self->why);
		if (pair_check->node_finding_count > 1)
			TEXT_APPEND(end->line, " (and %zu more)", pair_check->node_finding_count - 1);
		TEXT_APPEND(end->line, "%s", self->what_was_done);
	}
	if (end->lowered_mtu_bytes != NOT_KNOWN && !strstr(end->line, "lowered to"))
		TEXT_APPEND(end->line, "%slowered to %s=%d", worst ? "; " : "", export_mtu_variable(),
			    end->lowered_mtu_bytes);
	/* Nobody asked for a link test, so it speaks only of what it found. */
	if (self->session->is_link_test)
		return;
	if (self->roster.has_begun && !strstr(end->line, more_time(self)))
		TEXT_APPEND(end->line, "%s", more_time(self));

	struct summary summary = summary_of(pair_check);

	summary_describe(&summary, text, sizeof(text));
	if (self->roster.has_begun)
		TEXT_JOIN(end->line, "; ", text);
}

static void test_pairs(struct coordinator *self)
{
	struct pair_check *pair_check = &self->pair_check;
	struct roster *roster = &self->roster;

	roster->has_begun =
		!self->end.job_is_stopped && !roster->job_is_gone && node_findings_policies_agree(pair_check);
	self->has_latecomers = roster->awaited > 0;
	if (roster->has_begun) {
		pair_check_run(pair_check);
		if (pair_check->lowered_mtu_bytes != NOT_KNOWN && !roster->is_by_hand) {
			roster_offer_mtu(roster);
			pair_check_require_confirmed_mtu(pair_check);
		}
		if (!roster->is_by_hand)
			self->end.rail_reach = across_rails_try(pair_check);
		node_findings_spare_lone_groups(pair_check);
		node_findings_add_for_gaps(pair_check, MAX(roster->deadline_ms - roster->from_ms, 0),
					   more_time(self));
	}
	node_findings_apply_severities(pair_check, clock_today());
	self->peer_results = peer_results_of(pair_check);
}

static void act_and_announce(struct coordinator *self)
{
	struct actions actions = {0};

	actions_add_for_findings(&actions, &self->pair_check);
	act_with_quick_results(self, &actions);
	write_end(self);
	self->roster.end = &self->end;
	send_results(self);
}

/* Nodes still in their quick check would otherwise try a closed port until their deadline. */
static void serve_latecomers(struct coordinator *self)
{
	if (self->session->is_link_test)
		roster_await_latecomers(&self->roster);
	if (self->roster.has_begun || !self->end.job_is_stopped)
		return;
	roster_gather(&self->roster, false);
	act_with_quick_results(self, &(struct actions){0});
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
		.is_link_test = session->is_link_test,
		.job_was_restarted = plan->job_was_restarted,
		.may_lower_mtu = plan->may_lower_mtu,
		.largest_bytes = session->checks->max_message_bytes * kind_table[PAIR_TEST_VERBS].size_factor,
		.kind_title = kind_title,
		.run_round = roster_run_round,
		.context = &self.roster,
		.lowered_mtu_bytes = NOT_KNOWN,
	};
	roster_open(&self.roster, session, listener);
	self.roster.is_by_hand = !plan->act;
	gather(&self);
	if (!self.roster.other_version) {
		test_pairs(&self);
		act_and_announce(&self);
		serve_latecomers(&self);
	}
	roster_await_hang_ups(&self.roster);
	if (plan->conclude && !self.roster.other_version)
		plan->conclude(plan->context, &self.pair_check, out);
	free(self.peer_results);
	pair_check_free(&self.pair_check);
	roster_close(&self.roster);
}
