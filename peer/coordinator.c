#include "peer/coordinator.h"

#include <stdlib.h>

#include "peer/node_findings.h"

enum { APPLY_MS = 5000, HANG_UP_MS = 1000 };

struct coordinator {
	const struct coordinator_plan *plan;
	const struct session *session;
	struct roster roster;
	struct pair_check pair_check;
	struct hearing hearing;
	struct end end;
	char result[200];
	bool *was_drained; /* for each node */
	struct peer_result *peer_results;
};

static void node_finding(struct coordinator *self, int member, const struct finding *finding)
{
	struct findings one = {0};

	findings_add_copy(&one, finding);
	pair_check_add_finding(&self->pair_check, member, &one);
}

struct verdicts {
	struct bad_node *bad_nodes;
	size_t count;
	char why[DESCRIPTION_BYTES]; /* to stop the job; empty if it may run */
};

static void add_bad_node(struct verdicts *verdicts, const char *node, const struct finding *drain_for,
			 bool is_avoided)
{
	verdicts->bad_nodes = memory_grow(verdicts->bad_nodes, verdicts->count, sizeof(*verdicts->bad_nodes));
	verdicts->bad_nodes[verdicts->count++] = (struct bad_node){node, drain_for, is_avoided};
}

static void take_up_quick_checks(struct coordinator *self, struct verdicts *verdicts)
{
	for (size_t i = 0; i < self->session->node_count; i++) {
		struct arrival *arrival = &self->roster.arrivals[i];

		if (!arrival->has_arrived || arrival->is_dealt_with)
			continue;
		arrival->is_dealt_with = true;
		if (arrival->drain_for || arrival->stops_job)
			add_bad_node(verdicts, self->session->nodes[i], arrival->drain_for, arrival->stops_job);
		if (arrival->stops_job && !verdicts->why[0])
			finding_describe(self->session->nodes[i], arrival->worst, verdicts->why,
					 sizeof(verdicts->why));
	}
}

static void take_up_node_findings(struct coordinator *self, struct verdicts *verdicts)
{
	for (size_t i = 0; self->plan->policy && i < self->pair_check.node_finding_count; i++) {
		struct node_finding *at = &self->pair_check.node_findings[i];
		const struct group *group =
			policy_group_of(self->plan->policy, node_of_finding(&self->hearing, at));
		bool is_booting = at->member != NO_MEMBER && self->roster.arrivals[at->member].is_booting;
		struct response outcome =
			response_decide(group ? &group->settings : &self->plan->policy->settings,
					&(struct findings){&at->finding, 1}, is_booting ? 0 : NOT_KNOWN);

		if (at->member != NO_MEMBER && (outcome.drain_for || outcome.stop_for))
			add_bad_node(verdicts, node_of_finding(&self->hearing, at), outcome.drain_for,
				     outcome.stop_for != NULL);
		else if (at->avoid != NO_MEMBER && outcome.stop_for)
			add_bad_node(verdicts, self->session->nodes[at->avoid], NULL, true);
		if (outcome.stop_for && !verdicts->why[0])
			finding_describe(at->member == NO_MEMBER ? NULL : node_of_finding(&self->hearing, at),
					 &at->finding, verdicts->why, sizeof(verdicts->why));
	}
}

static void note_drains(struct coordinator *self, const struct verdicts *verdicts,
			const struct action_result *result)
{
	for (size_t i = 0; i < verdicts->count && i < MOST_DRAINS_TOLD; i++)
		for (size_t seat = 0; result->was_drained[i] && seat < self->session->node_count; seat++)
			self->was_drained[seat] |= self->session->nodes[seat] == verdicts->bad_nodes[i].node;
}

static void carry_out(struct coordinator *self, struct verdicts *verdicts)
{
	struct action_request action = {.stop_why = verdicts->why[0] ? verdicts->why : NULL,
					.bad_nodes = verdicts->bad_nodes,
					.bad_node_count = verdicts->count};

	if (self->plan->act && (action.stop_why || action.bad_node_count)) {
		roster_broadcast(&self->roster, (struct header){.type = MESSAGE_WAIT, .number = ACT_DEADLINE_MS},
				 NULL);

		struct action_result result = self->plan->act(self->plan->context, &action);

		note_drains(self, verdicts, &result);

		self->end.job_is_stopped |= action_stopped_job(&result);
		if (!self->result[0])
			action_describe_result(&result, self->result, sizeof(self->result));
	}
	free(verdicts->bad_nodes);
}

static const struct node_finding *worst_node_finding(const struct pair_check *pair_check)
{
	const struct node_finding *worst = NULL;

	for (size_t i = 0; i < pair_check->node_finding_count; i++)
		if (!worst || pair_check->node_findings[i].finding.severity > worst->finding.severity)
			worst = &pair_check->node_findings[i];
	return worst;
}

/* Also adds the nodes' own findings to the charges. Those stay out of `end.finding`, which every node takes on. */
static void write_end(struct coordinator *self, const struct summary *summary)
{
	const struct node_finding *worst = worst_node_finding(&self->pair_check);
	struct end *end = &self->end;
	char text[DESCRIPTION_BYTES];

	end->lowered_mtu_bytes = end->job_is_stopped ? NOT_KNOWN : self->pair_check.lowered_mtu_bytes;
	end->has_finding = worst != NULL;
	if (worst)
		end->finding = worst->finding;
	for (size_t i = 0; i < self->session->node_count; i++)
		if (self->roster.arrivals[i].worst)
			node_finding(self, (int)i, self->roster.arrivals[i].worst);
	worst = worst_node_finding(&self->pair_check);
	if (worst) {
		finding_describe(worst->member == NO_MEMBER ? NULL : node_of_finding(&self->hearing, worst),
				 &worst->finding, text, sizeof(text));
		TEXT_COPY(end->line, text);
		if (self->pair_check.node_finding_count > 1)
			TEXT_APPEND(end->line, " (and %zu more)", self->pair_check.node_finding_count - 1);
		TEXT_APPEND(end->line, "%s", self->result);
	}
	if (end->lowered_mtu_bytes != NOT_KNOWN && (!worst || worst->finding.code != CODE_PEER_MTU))
		TEXT_APPEND(end->line, "%slowered to UCX_RC_PATH_MTU=%d", worst ? "; " : "",
			    end->lowered_mtu_bytes);
	summary_describe(summary, text, sizeof(text));
	if (self->roster.has_begun)
		TEXT_JOIN(end->line, "; ", text);
}

static bool may_stop_job(const struct coordinator *self)
{
	const struct group *group = policy_group_of(self->plan->policy, self->session->nodes[self->session->first]);

	return group && group->settings.mode == MODE_ENFORCE;
}

/* A rank on another path MTU than its partners' fails on its first large message. */
static void commit_lowering(struct coordinator *self)
{
	struct verdicts verdicts = {0};

	roster_await_all(&self->roster, true, APPLY_MS);
	for (size_t i = 0; i < self->session->node_count && !verdicts.why[0]; i++)
		if (self->session->is_expected[i] && !self->roster.arrivals[i].has_applied)
			TEXT_FORMAT(verdicts.why,
				    "%s: peer-absent did not confirm UCX_RC_PATH_MTU=%d, which the job needs",
				    self->session->nodes[i], self->end.lowered_mtu_bytes);
	if (may_stop_job(self))
		carry_out(self, &verdicts);
	roster_broadcast(&self->roster, (struct header){.type = MESSAGE_COMMIT}, NULL);
}

static void send_peer_result(struct coordinator *self, size_t seat)
{
	struct peer_result_message message = {self->was_drained[seat], self->peer_results[seat]};

	hub_send(&self->roster.hub, seat, (struct header){.type = MESSAGE_PEER_RESULT, .length = sizeof(message)},
		 &message);
}

/* Before the nodes' own findings join the charges. */
static void send_peer_results(struct coordinator *self)
{
	self->peer_results = peer_results_of(&self->pair_check);
	for (size_t seat = 0; seat < self->session->node_count; seat++)
		if (self->roster.arrivals[seat].has_arrived)
			send_peer_result(self, seat);
}

/* For a job that is already stopped. */
static void drain_latecomers(struct coordinator *self)
{
	size_t count = self->session->node_count;
	bool *waits = arena_new(&self->roster.arena, count, sizeof(bool));
	struct verdicts latecomers = {0};

	for (size_t seat = 0; seat < count; seat++)
		waits[seat] = self->roster.arrivals[seat].has_arrived && !self->roster.arrivals[seat].is_dealt_with;
	take_up_quick_checks(self, &latecomers);
	latecomers.why[0] = '\0';
	carry_out(self, &latecomers);
	for (size_t seat = 0; seat < count; seat++) {
		if (waits[seat]) {
			send_peer_result(self, seat);
			roster_send_end(&self->roster, seat);
		}
	}
}

static void announce(struct coordinator *self)
{
	self->roster.end = &self->end;
	roster_broadcast(&self->roster, (struct header){.type = MESSAGE_END, .length = sizeof(self->end)},
			 &self->end);
	if (self->end.lowered_mtu_bytes != NOT_KNOWN && self->plan->act)
		commit_lowering(self);
	/* Nodes still in their quick check would otherwise knock at a closed door until their deadline. */
	if (!self->roster.has_begun)
		roster_gather(&self->roster, false);
	if (self->end.job_is_stopped)
		drain_latecomers(self);
	roster_await_all(&self->roster, false, HANG_UP_MS);
}

void coordinator_run(const struct coordinator_plan *plan, int listener, int out)
{
	struct coordinator self = {.plan = plan, .session = plan->session};
	struct roster *roster = &self.roster;
	struct verdicts verdicts = {0};

	roster_open(roster, plan->session, listener);
	self.was_drained = arena_new(&roster->arena, plan->session->node_count, sizeof(bool));
	roster->shows_progress = roster->deadline_is_per_round = !plan->act;
	self.pair_check = (struct pair_check){
		.members = roster->members,
		.member_count = plan->session->node_count,
		.schedule = plan->schedule,
		.may_lower_mtu = plan->may_lower_mtu,
		.run_round = roster_run_round,
		.context = roster,
		.lowered_mtu_bytes = NOT_KNOWN,
	};
	self.hearing = (struct hearing){plan->policy, plan->session, roster, &self.pair_check};
	roster_gather(roster, plan->act != NULL);
	roster->has_begun = !(plan->act && roster->has_failed_node) && node_findings_policies_agree(&self.hearing);
	if (roster->has_begun) {
		/* An absent node would keep its MTU, and it may be that nothing can then stop the job. */
		self.pair_check.may_lower_mtu &= !plan->act || !roster->awaited || may_stop_job(&self);
		pair_check_run(&self.pair_check);
		node_findings_acquit_lone_groups(&self.hearing);
	}

	struct summary summary =
		summary_of(&self.pair_check, plan->session->checks->max_message_bytes * FULL_MESSAGE_FACTOR);

	if (roster->has_begun)
		node_findings_add_for_gaps(&self.hearing, &summary);
	node_findings_apply_severities(&self.hearing);
	take_up_node_findings(&self, &verdicts);
	take_up_quick_checks(&self, &verdicts);
	carry_out(&self, &verdicts);
	send_peer_results(&self);
	write_end(&self, &summary);
	announce(&self);
	if (plan->conclude)
		plan->conclude(plan->context, &self.pair_check, &self.end, out);
	free(self.peer_results);
	pair_check_free(&self.pair_check);
	roster_close(roster);
}
