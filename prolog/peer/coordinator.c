#include "prolog/peer/coordinator.h"

#include <stdlib.h>

#include "prolog/peer/charges.h"

enum { APPLY_MS = 5000, HANG_UP_MS = 1000 };

struct coordinator {
	const struct coordinator_plan *plan;
	const struct session *session;
	struct assembly assembly;
	struct campaign campaign;
	struct hearing hearing;
	struct end end;
	char deeds[200];
	bool *was_drained; /* for each node */
	struct node_standing *standings;
};

static void charge(struct coordinator *self, int member, const struct finding *finding)
{
	struct findings one = {0};

	findings_add_copy(&one, finding);
	campaign_charge(&self->campaign, member, &one);
}

struct verdicts {
	struct culprit *culprits;
	size_t count;
	char why[DESCRIPTION_BYTES]; /* to stop the job; empty if it may run */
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

static void take_up_charges(struct coordinator *self, struct verdicts *verdicts)
{
	for (size_t i = 0; self->plan->policy && i < self->campaign.charge_count; i++) {
		struct charge *at = &self->campaign.charges[i];
		const struct group *group = policy_group_of(self->plan->policy, charged_node(&self->hearing, at));
		bool is_booting = at->member != NO_MEMBER && self->assembly.arrivals[at->member].is_booting;
		struct outcome outcome =
			outcome_decide(group ? &group->settings : &self->plan->policy->settings,
				       &(struct findings){&at->finding, 1}, is_booting ? 0 : NOT_KNOWN);

		if (at->member != NO_MEMBER && (outcome.drain_for || outcome.stop_for))
			add_culprit(verdicts, charged_node(&self->hearing, at), outcome.drain_for,
				    outcome.stop_for != NULL);
		else if (at->avoid != NO_MEMBER && outcome.stop_for)
			add_culprit(verdicts, self->session->nodes[at->avoid], NULL, true);
		if (outcome.stop_for && !verdicts->why[0])
			act_describe(at->member == NO_MEMBER ? NULL : charged_node(&self->hearing, at),
				     &at->finding, verdicts->why, sizeof(verdicts->why));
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
	char text[DESCRIPTION_BYTES];

	end->lowered_mtu_bytes = end->job_is_stopped ? NOT_KNOWN : self->campaign.lowered_mtu_bytes;
	end->has_finding = worst != NULL;
	if (worst)
		end->finding = worst->finding;
	for (size_t i = 0; i < self->session->node_count; i++)
		if (self->assembly.arrivals[i].worst)
			charge(self, (int)i, self->assembly.arrivals[i].worst);
	worst = worst_charge(&self->campaign);
	if (worst) {
		act_describe(worst->member == NO_MEMBER ? NULL : charged_node(&self->hearing, worst),
			     &worst->finding, text, sizeof(text));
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
	self.hearing = (struct hearing){plan->policy, plan->session, assembly, &self.campaign};
	assembly_gather(assembly, plan->act != NULL);
	assembly->has_begun = !(plan->act && assembly->has_failed_node) && charges_policies_agree(&self.hearing);
	if (assembly->has_begun) {
		/* An absent node would keep its MTU, and it may be that nothing can then stop the job. */
		self.campaign.may_lower_mtu &= !plan->act || !assembly->awaited || may_stop_job(&self);
		campaign_run(&self.campaign);
		charges_acquit_lone_groups(&self.hearing);
	}

	struct summary summary =
		summary_of(&self.campaign, plan->session->checks->max_message_bytes * FULL_MESSAGE_FACTOR);

	if (assembly->has_begun)
		charges_add_for_gaps(&self.hearing, &summary);
	charges_apply_severities(&self.hearing);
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
