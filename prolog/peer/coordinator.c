#include "prolog/peer/coordinator.h"

#include <stdlib.h>

#include "policy/pairs/summary.h"
#include "util/clock.h"

enum { APPLY_MS = 5000, HANG_UP_MS = 1000 };

struct coordinator {
	const struct coordinator_plan *plan;
	const struct session *session;
	struct assembly assembly;
	struct campaign campaign;
	struct end end;
	char deeds[200];
	bool *was_drained; /* for each node */
	struct node_standing *standings;
};

static void charge(struct coordinator *self, int member, const struct finding *finding)
{
	struct findings one = {0};

	findings_append(&one, &(struct findings){(struct finding *)finding, 1});
	campaign_charge(&self->campaign, member, &one);
}

static bool policies_agree(struct coordinator *self)
{
	const struct policy *policy = self->plan->policy;
	struct findings one = {0};

	for (size_t i = 0; i < self->session->node_count; i++) {
		const struct arrival *arrival = &self->assembly.arrivals[i];

		if (policy && arrival->has_arrived && arrival->policy_hash != policy->hash) {
			findings_add(&one, CODE_POLICY, NULL, "two policies", "one file on every node",
				     "%s and %s have different policies, so nothing was tested between nodes",
				     self->session->nodes[self->session->first], self->session->nodes[i]);
			campaign_charge(&self->campaign, NO_MEMBER, &one);
			return false;
		}
	}
	return policy != NULL;
}

static void charge_for_gaps(struct coordinator *self, const struct summary *summary)
{
	const struct session *session = self->session;
	struct findings one = {0};
	char absent[160] = "";
	size_t count = 0;

	for (size_t i = 0; i < session->node_count; i++)
		if (session->is_expected[i] && !self->assembly.members[i].is_present && count++ < 4)
			TEXT_JOIN(absent, ", ", session->nodes[i]);
	if (count > 4)
		TEXT_APPEND(absent, " and %zu more", count - 4);
	if (count)
		findings_add(&one, CODE_PEER_ABSENT, NULL, absent, "every node", "%s did not take part to the end",
			     absent);
	else if (self->campaign.ran_out_of_time)
		findings_add(&one, CODE_PROBE_TIMEOUT, NULL, "no end", "an answer",
			     "the full check did not end in %g s",
			     (double)session->checks->deadline.full_ms / 1000);
	else if (summary->unanswered)
		findings_add(&one, CODE_INTERNAL, NULL, summary->first_unanswered, "an answer",
			     "%zu of the tests between nodes gave no answer; %s", summary->unanswered,
			     summary->first_unanswered);
	if (one.count)
		campaign_charge(&self->campaign, NO_MEMBER, &one);
}

static const char *node_of(const struct coordinator *self, const struct charge *charge)
{
	return self->session->nodes[charge->member == NO_MEMBER ? self->session->first : (size_t)charge->member];
}

/* By the group of the node that is blamed, or else of the first. */
static void apply_severities(struct coordinator *self)
{
	const struct policy *policy = self->plan->policy;
	struct campaign *campaign = &self->campaign;
	size_t kept = 0;

	for (size_t i = 0; policy && i < campaign->charge_count; i++) {
		struct charge *at = &campaign->charges[i];
		const char *node = node_of(self, at);
		struct severities severities =
			policy_severities(policy, policy_group_of(policy, node), node, clock_today());
		struct findings one = {&at->finding, 1};

		severities_apply(&severities, &one);
		if (one.count)
			campaign->charges[kept++] = *at;
	}
	campaign->charge_count = policy ? kept : campaign->charge_count;
}

struct verdicts {
	struct culprit *culprits;
	size_t count;
	char why[700]; /* to stop the job; empty if it may run */
};

static void add_culprit(struct verdicts *verdicts, const char *node, const struct finding *drain_for,
			bool is_avoided)
{
	verdicts->culprits = memory_grow(verdicts->culprits, verdicts->count, sizeof(*verdicts->culprits));
	verdicts->culprits[verdicts->count++] = (struct culprit){node, drain_for, is_avoided};
}

static void take_up_quick_checks(struct coordinator *self, struct verdicts *verdicts)
{
	for (size_t i = 0; i < self->session->node_count; i++) {
		struct arrival *arrival = &self->assembly.arrivals[i];

		if (!arrival->has_arrived || arrival->is_dealt_with)
			continue;
		arrival->is_dealt_with = true;
		if (arrival->drain_for || arrival->stops_job)
			add_culprit(verdicts, self->session->nodes[i], arrival->drain_for, arrival->stops_job);
		if (arrival->stops_job && !verdicts->why[0])
			act_describe(self->session->nodes[i], arrival->worst, verdicts->why, sizeof(verdicts->why));
	}
}

static bool has_healthy_like(const struct coordinator *self, const struct group *group, const bool *is_blamed)
{
	for (size_t i = 0; i < self->session->node_count; i++)
		if (self->assembly.members[i].is_present && !is_blamed[i] &&
		    policy_group_of(self->plan->policy, self->session->nodes[i]) == group)
			return true;
	return false;
}

/*
 * Groups may be unable to talk by design, in other partitions or subnets, and a user chooses a job's nodes. So a
 * node keeps the blame only if another of its own group fared better.
 */
static void acquit_lone_groups(struct coordinator *self)
{
	struct campaign *campaign = &self->campaign;
	bool *is_blamed = arena_new(&self->assembly.arena, self->session->node_count, sizeof(bool));

	for (size_t i = 0; i < campaign->charge_count; i++)
		if (campaign->charges[i].member != NO_MEMBER)
			is_blamed[campaign->charges[i].member] = true;
	for (struct charge *at = campaign->charges; at < campaign->charges + campaign->charge_count; at++) {
		struct finding *finding = &at->finding;
		char message[sizeof(finding->message)];

		if (at->member == NO_MEMBER ||
		    has_healthy_like(self, policy_group_of(self->plan->policy, node_of(self, at)), is_blamed))
			continue;
		TEXT_FORMAT(message, "%s %s; but no other node of its group shows that it should do better",
			    node_of(self, at), finding->message);
		TEXT_COPY(finding->message, message);
		finding->code = finding->code == CODE_PEER_BANDWIDTH ? CODE_PEER_PATH : finding->code;
		finding->severity = code_table[finding->code].severity;
		at->avoid = at->member;
		at->member = NO_MEMBER;
	}
}

static void take_up_charges(struct coordinator *self, struct verdicts *verdicts)
{
	for (size_t i = 0; self->plan->policy && i < self->campaign.charge_count; i++) {
		struct charge *at = &self->campaign.charges[i];
		const struct group *group = policy_group_of(self->plan->policy, node_of(self, at));
		bool is_booting = at->member != NO_MEMBER && self->assembly.arrivals[at->member].is_booting;
		struct outcome outcome =
			outcome_decide(group ? &group->settings : &self->plan->policy->settings,
				       &(struct findings){&at->finding, 1}, is_booting ? 0 : NOT_KNOWN);

		if (at->member != NO_MEMBER && (outcome.drain_for || outcome.stop_for))
			add_culprit(verdicts, node_of(self, at), outcome.drain_for, outcome.stop_for != NULL);
		else if (at->avoid != NO_MEMBER && outcome.stop_for)
			add_culprit(verdicts, self->session->nodes[at->avoid], NULL, true);
		if (outcome.stop_for && !verdicts->why[0])
			act_describe(at->member == NO_MEMBER ? NULL : node_of(self, at), &at->finding,
				     verdicts->why, sizeof(verdicts->why));
	}
}

static void note_drains(struct coordinator *self, const struct verdicts *verdicts, const struct deeds *deeds)
{
	for (size_t i = 0; i < verdicts->count && i < MOST_DRAINS_TOLD; i++)
		for (size_t seat = 0; deeds->was_drained[i] && seat < self->session->node_count; seat++)
			self->was_drained[seat] |= self->session->nodes[seat] == verdicts->culprits[i].node;
}

static void carry_out(struct coordinator *self, struct verdicts *verdicts)
{
	struct action action = {.stop_why = verdicts->why[0] ? verdicts->why : NULL,
				.culprits = verdicts->culprits,
				.culprit_count = verdicts->count};

	if (self->plan->act && (action.stop_why || action.culprit_count)) {
		assembly_broadcast(&self->assembly,
				   (struct header){.type = MESSAGE_WAIT, .number = ACT_DEADLINE_MS}, NULL);

		struct deeds deeds = self->plan->act(self->plan->context, &action);

		note_drains(self, verdicts, &deeds);

		self->end.job_is_stopped |= deeds_stopped_job(&deeds);
		if (!self->deeds[0])
			deeds_describe(&deeds, self->deeds, sizeof(self->deeds));
	}
	free(verdicts->culprits);
}

static const struct charge *worst_charge(const struct campaign *campaign)
{
	const struct charge *worst = NULL;

	for (size_t i = 0; i < campaign->charge_count; i++)
		if (!worst || campaign->charges[i].finding.severity > worst->finding.severity)
			worst = &campaign->charges[i];
	return worst;
}

/* Also adds the nodes' own findings to the charges. Those stay out of `end.finding`, which every node takes on. */
static void write_end(struct coordinator *self, const struct summary *summary)
{
	const struct charge *worst = worst_charge(&self->campaign);
	struct end *end = &self->end;
	char text[700];

	end->lowered_mtu_bytes = end->job_is_stopped ? NOT_KNOWN : self->campaign.lowered_mtu_bytes;
	end->has_finding = worst != NULL;
	if (worst)
		end->finding = worst->finding;
	for (size_t i = 0; i < self->session->node_count; i++)
		if (self->assembly.arrivals[i].worst)
			charge(self, (int)i, self->assembly.arrivals[i].worst);
	worst = worst_charge(&self->campaign);
	if (worst) {
		act_describe(worst->member == NO_MEMBER ? NULL : node_of(self, worst), &worst->finding, text,
			     sizeof(text));
		TEXT_COPY(end->line, text);
		if (self->campaign.charge_count > 1)
			TEXT_APPEND(end->line, " (and %zu more)", self->campaign.charge_count - 1);
		TEXT_APPEND(end->line, "%s", self->deeds);
	}
	if (end->lowered_mtu_bytes != NOT_KNOWN && (!worst || worst->finding.code != CODE_PEER_MTU))
		TEXT_APPEND(end->line, "%slowered to UCX_RC_PATH_MTU=%d", worst ? "; " : "",
			    end->lowered_mtu_bytes);
	summary_describe(summary, text, sizeof(text));
	if (self->assembly.has_begun)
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

	assembly_await_all(&self->assembly, true, APPLY_MS);
	for (size_t i = 0; i < self->session->node_count && !verdicts.why[0]; i++)
		if (self->session->is_expected[i] && !self->assembly.arrivals[i].has_applied)
			TEXT_FORMAT(verdicts.why,
				    "%s: peer-absent did not confirm UCX_RC_PATH_MTU=%d, which the job needs",
				    self->session->nodes[i], self->end.lowered_mtu_bytes);
	if (may_stop_job(self))
		carry_out(self, &verdicts);
	assembly_broadcast(&self->assembly, (struct header){.type = MESSAGE_COMMIT}, NULL);
}

static void send_standing(struct coordinator *self, size_t seat)
{
	struct standing_message message = {self->was_drained[seat], self->standings[seat]};

	hub_send(&self->assembly.hub, seat, (struct header){.type = MESSAGE_STANDING, .length = sizeof(message)},
		 &message);
}

/* Before the nodes' own findings join the charges. */
static void send_standings(struct coordinator *self)
{
	self->standings = standings_of(&self->campaign);
	for (size_t seat = 0; seat < self->session->node_count; seat++)
		if (self->assembly.arrivals[seat].has_arrived)
			send_standing(self, seat);
}

/* For a job that is already stopped. */
static void drain_latecomers(struct coordinator *self)
{
	size_t count = self->session->node_count;
	bool *waits = arena_new(&self->assembly.arena, count, sizeof(bool));
	struct verdicts latecomers = {0};

	for (size_t seat = 0; seat < count; seat++)
		waits[seat] =
			self->assembly.arrivals[seat].has_arrived && !self->assembly.arrivals[seat].is_dealt_with;
	take_up_quick_checks(self, &latecomers);
	latecomers.why[0] = '\0';
	carry_out(self, &latecomers);
	for (size_t seat = 0; seat < count; seat++) {
		if (waits[seat]) {
			send_standing(self, seat);
			assembly_send_end(&self->assembly, seat);
		}
	}
}

static void announce(struct coordinator *self)
{
	self->assembly.end = &self->end;
	assembly_broadcast(&self->assembly, (struct header){.type = MESSAGE_END, .length = sizeof(self->end)},
			   &self->end);
	if (self->end.lowered_mtu_bytes != NOT_KNOWN && self->plan->act)
		commit_lowering(self);
	/* Nodes still in their quick check would otherwise knock at a closed door until their deadline. */
	if (!self->assembly.has_begun)
		assembly_gather(&self->assembly, false);
	if (self->end.job_is_stopped)
		drain_latecomers(self);
	assembly_await_all(&self->assembly, false, HANG_UP_MS);
}

void coordinator_run(const struct coordinator_plan *plan, int listener, int out)
{
	struct coordinator self = {.plan = plan, .session = plan->session};
	struct assembly *assembly = &self.assembly;
	struct verdicts verdicts = {0};

	assembly_open(assembly, plan->session, listener);
	self.was_drained = arena_new(&assembly->arena, plan->session->node_count, sizeof(bool));
	assembly->shows_progress = assembly->deadline_is_per_round = !plan->act;
	self.campaign = (struct campaign){
		.members = assembly->members,
		.member_count = plan->session->node_count,
		.schedule = plan->schedule,
		.may_lower_mtu = plan->may_lower_mtu,
		.run_round = assembly_run_round,
		.context = assembly,
		.lowered_mtu_bytes = NOT_KNOWN,
	};
	assembly_gather(assembly, plan->act != NULL);
	assembly->has_begun = !(plan->act && assembly->has_failed_node) && policies_agree(&self);
	if (assembly->has_begun) {
		/* An absent node would keep its MTU, and it may be that nothing can then stop the job. */
		self.campaign.may_lower_mtu &= !plan->act || !assembly->awaited || may_stop_job(&self);
		campaign_run(&self.campaign);
		acquit_lone_groups(&self);
	}

	struct summary summary =
		summary_of(&self.campaign, plan->session->checks->max_message_bytes * FULL_MESSAGE_FACTOR);

	if (assembly->has_begun)
		charge_for_gaps(&self, &summary);
	apply_severities(&self);
	take_up_charges(&self, &verdicts);
	take_up_quick_checks(&self, &verdicts);
	carry_out(&self, &verdicts);
	send_standings(&self);
	write_end(&self, &summary);
	announce(&self);
	if (plan->conclude)
		plan->conclude(plan->context, &self.campaign, &self.end, out);
	free(self.standings);
	campaign_free(&self.campaign);
	assembly_close(assembly);
}
