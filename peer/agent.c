#include "peer/agent.h"

#include <sys/param.h>

#include "record/passed_rules.h"
#include "util/clock.h"
#include "util/job_files.h"

/* The coordinator needs a moment past its own deadline to say that it has passed. */
enum { GRACE_MS = 1000 };

/* A node whose quick check took all its time still calls once, or the others would wait for it. */
enum { LEAST_JOIN_MS = 300 };

/* While the last good policy serves, the broken file is the admin's news, and not each user's. */
static const struct finding *worst_for_user(const struct quick_check *check)
{
	const struct findings *all = &check->judgement.findings;
	const struct finding *worst = NULL;

	for (const struct finding *at = all->items; at < all->items + all->count; at++)
		if ((at->code != CODE_POLICY || !check->is_on_last_good_policy) &&
		    (!worst || at->severity > worst->severity))
			worst = at;
	return worst;
}

static void write_hello(const struct agent *agent, struct hello *hello)
{
	const struct quick_check *check = agent->check;
	const struct finding *worst = agent->response.stop_for;
	struct export_inputs inputs = quick_inputs(check);

	/* Before a link test, a node has acted on its own findings and told of them. */
	if (!worst && !agent->session->is_link_test)
		worst = worst_for_user(check);
	*hello = (struct hello){
		.policy_hash = check->policy ? check->policy->hash : 0,
		.has_finding = worst != NULL,
		.has_drain = agent->response.drain_for != NULL,
		.stops_job = agent->response.stop_for != NULL,
		.fault = agent->response.fault,
		.knows_peer_fault = agent->knows_peer_fault,
		.has_passed_link_test = agent->has_passed_link_test,
		.is_booting = checks_take_as_booting(&check->settings->checks, check->facts.stack.uptime_ms),
	};
	if (check->group)
		hello->rail_count = (uint32_t)rails_of_node(&inputs, &check->variables, hello->rails);
	for (size_t i = 0; i < hello->rail_count; i++)
		hello->rails[i].kinds = kinds_of_port(&check->facts.ports[hello->rails[i].port_index]);
	if (agent->state)
		passed_rules_load(agent->state, hello->rails, hello->rail_count);
	if (worst)
		hello->worst = *worst;
	if (agent->response.drain_for)
		hello->drain_for = *agent->response.drain_for;
}

static bool has_other_job(const struct agent *agent)
{
	return job_files_of_others_exist(agent->session->members[agent->session->own].name, agent->job_id);
}

static void report_round(struct agent *agent)
{
	struct report report;

	rail_tests_finish(&agent->rail_tests, &report);
	report.has_other_job = agent->had_other_job || has_other_job(agent);
	message_send(&agent->channel, (struct header){MESSAGE_REPORT, .number = agent->rail_tests.round}, &report);
}

static void extend_deadline(struct agent *agent)
{
	agent->deadline_ms = no_later_than(agent->session->limit.actions_end_ms,
					   clock_now_ms() + message_wait_ms(&agent->channel.header) + GRACE_MS);
}

/* False for a message that makes no sense. */
static bool handle_message(struct agent *agent, const union message *message)
{
	const struct header *header = &agent->channel.header;

	switch (header->type) {
	case MESSAGE_WAIT:
		extend_deadline(agent);
		return true;
	case MESSAGE_PROGRESS:
		if (agent->on_progress)
			agent->on_progress(text_clean(agent->channel.payload));
		return true;
	case MESSAGE_START:
		agent->had_other_job = has_other_job(agent);
		return rail_tests_start(&agent->rail_tests, header->number, &message->start);
	case MESSAGE_PEER_RESULT:
		agent->has_peer_result = true;
		agent->peer_result = message->peer_result;
		return true;
	case MESSAGE_OFFER_MTU:
		message_send(&agent->channel, (struct header){MESSAGE_CONFIRM_MTU, .tag = agent->can_lower_mtu},
			     NULL);
		return true;
	case MESSAGE_RELAY:
		rail_tests_deliver(&agent->rail_tests, header, agent->channel.payload);
		return true;
	case MESSAGE_ABORT:
		if (agent->rail_tests.is_running && header->number == agent->rail_tests.round)
			report_round(agent);
		return true;
	default:
		return false;
	}
}

static bool note_other_version(struct agent *agent, size_t node_id, struct error *error)
{
	agent->met_other_version = true;
	return error_set(error, "%s runs another version of fabric-check", agent->session->members[node_id].name);
}

static bool serve(struct agent *agent, struct end *end, struct error *error)
{
	struct channel *channel = &agent->channel;
	struct pollfd watched[RAIL_TEST_DESCRIPTORS + 1];

	for (int64_t left_ms; channel_flush(channel) && (left_ms = agent->deadline_ms - clock_now_ms()) > 0;) {
		rail_tests_watch(&agent->rail_tests, watched);
		watched[RAIL_TEST_DESCRIPTORS] =
			(struct pollfd){.fd = channel->fd, .events = channel->queued ? POLLIN | POLLOUT : POLLIN};
		if (poll(watched, RAIL_TEST_DESCRIPTORS + 1, (int)left_ms) < 0)
			continue;
		rail_tests_serve(&agent->rail_tests, watched, channel);
		while (channel_receive(channel)) {
			const struct header *header = &channel->header;
			union message message;
			bool is_sound = message_read(header, channel->payload, &message);

			if (is_sound && header->type == MESSAGE_END) {
				*end = message.end;
				agent->met_count = header->number;
				return true;
			}
			if (header->type == MESSAGE_OTHER_VERSION && header->number < agent->session->node_count)
				return note_other_version(agent, header->number, error);
			if (!is_sound || !handle_message(agent, &message))
				return error_set(error, "it sent a malformed message");
		}
		if (agent->rail_tests.is_running && rail_tests_have_ended(&agent->rail_tests))
			report_round(agent);
	}
	return error_set(error, channel->fd < 0 ? "the connection was lost" : "it fell silent");
}

static int32_t left_until(int64_t end_ms)
{
	return end_ms ? (int32_t)MIN(MAX(end_ms - clock_now_ms(), 1), INT32_MAX) : 0;
}

static struct header arrival_header(const struct agent *agent, enum message_type type)
{
	return (struct header){(uint8_t)type, agent->session->is_link_test && !agent->waits_alone,
			       .number = (uint32_t)left_until(agent->meet_end_ms)};
}

bool agent_serve(struct agent *agent, struct end *end, struct error *error)
{
	const struct session *session = agent->session;
	int64_t until_ms = session->is_link_test ? MAX(agent->meet_end_ms, clock_now_ms()) + GRACE_MS
						 : clock_now_ms() + session->checks->deadline.full_ms;
	struct report discarded;
	struct hello hello;

	write_hello(agent, &hello);
	agent->rail_tests =
		(struct rail_tests){agent->check, hello.rails, hello.rail_count, .is_for_user = agent->is_for_user};
	agent->deadline_ms = no_later_than(session->limit.actions_end_ms, until_ms);
	hello.tests_left_ms = left_until(session->limit.tests_end_ms);
	hello.actions_left_ms = left_until(session->limit.actions_end_ms);
	message_send(&agent->channel, arrival_header(agent, MESSAGE_HELLO), &hello);

	bool has_ended = serve(agent, end, error);

	rail_tests_finish(&agent->rail_tests, &discarded);
	/* A link test is too brief to show that a rule is met. */
	if (agent->state && agent->peer_result.is_proved && !session->is_link_test)
		passed_rules_store(agent->state, hello.rails, hello.rail_count);
	return has_ended;
}

void agent_leave(struct agent *agent)
{
	agent->has_left = message_send(&agent->channel, arrival_header(agent, MESSAGE_LEAVE), NULL);
}

bool agent_take_part(struct agent *agent, const struct addresses *coordinator, struct end *end, struct error *error)
{
	const struct session *session = agent->session;
	int64_t now_ms = clock_now_ms();
	int64_t join_ms = MAX(no_later_than(session->limit.tests_end_ms, now_ms + session_join_ms(session)),
			      now_ms + LEAST_JOIN_MS);

	if (join_coordinator(session, coordinator,
			     (struct join_limits){.call_until_ms = join_ms, .answer_until_ms = join_ms},
			     &agent->channel, error) != JOIN_JOINED) {
		if (join_ms < now_ms + session_join_ms(session))
			TEXT_APPEND(error->text, "%s", session->limit.more_time);
		return false;
	}
	if (agent->channel.header.tag != PROTOCOL_VERSION)
		return note_other_version(agent, agent->session->first, error);
	return agent_serve(agent, end, error);
}
