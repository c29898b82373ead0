#include "peer/link.h"

#include <sys/param.h>

#include "record/link_test.h"
#include "util/clock.h"

enum { CALLS_IN_TURN = 4 };

static int64_t meet_ms(const struct link_test *link)
{
	return link->full->session.checks->deadline.meet_ms;
}

/* The name is in every credential, so that a coordinator admits only those who meant it. */
static void choose_coordinator(struct link_test *link, size_t node_id)
{
	struct session *session = &link->full->session;

	session->first = node_id;
	TEXT_FORMAT(session->name, "%s link %zu", link->job_name, node_id);
}

static struct addresses find(struct link_test *link, size_t node_id, int64_t deadline_ms)
{
	struct full_check *full = link->full;
	int64_t now_ms = clock_now_ms();

	if (meetings_have_given_up(&link->meetings, now_ms))
		deadline_ms = MIN(deadline_ms, now_ms + meeting_glance_ms(meet_ms(link)));

	struct addresses found = address_recall(&full->session, link->state, node_id, deadline_ms);

	if (!found.count && !full->trouble.text[0])
		error_set(&full->trouble, "no address of %s was found in time",
			  full->session.members[node_id].name);
	return found;
}

static void coordinate(struct link_test *link, int64_t deadline_ms)
{
	struct full_check *full = link->full;

	full->addresses = find(link, full->session.own, deadline_ms);
	if (full->addresses.count)
		full_start_coordinator(full);
}

void link_begin(struct link_test *link)
{
	struct full_check *full = link->full;
	int64_t began_ms = clock_now_ms();

	full_prepare(full);
	TEXT_COPY(link->job_name, full->session.name);
	choose_coordinator(link, full->session.first);
	link->meetings = link_test_load(link->state);
	if (full_is_coordinated_here(full))
		coordinate(link, no_later_than(full->session.limit.tests_end_ms, began_ms + meet_ms(link) / 2));
	link->spent_ms = clock_now_ms() - began_ms;
}

enum call { CALL_JOINED, CALL_UNANSWERED, CALL_HOPELESS };

/* Calls the chosen coordinator. One of another version is as good as none. */
static enum call call(struct link_test *link, int64_t until_ms)
{
	struct full_check *full = link->full;
	const struct session *session = &full->session;
	struct channel *channel = &full->agent.channel;
	int64_t answer_until_ms =
		MAX(until_ms, MIN(until_ms + session_answer_ms(session), full->agent.meet_end_ms));
	struct addresses addresses =
		full_is_coordinated_here(full) ? full->addresses : find(link, session->first, answer_until_ms);
	struct error error;

	if (!addresses.count)
		return CALL_HOPELESS;

	enum join_outcome outcome = join_coordinator(
		session, &addresses,
		(struct join_limits){.call_until_ms = until_ms, .answer_until_ms = answer_until_ms}, channel,
		&error);

	if (outcome == JOIN_JOINED && channel->header.tag == PROTOCOL_VERSION)
		return CALL_JOINED;
	channel_close(channel);
	if (!full->trouble.text[0])
		error_set(&full->trouble, "%s: %.400s", session->members[session->first].name,
			  outcome == JOIN_JOINED ? "it runs another version of fabric-check" : error.text);
	return outcome == JOIN_JOINED || outcome == JOIN_NO_CREDENTIAL ? CALL_HOPELESS : CALL_UNANSWERED;
}

/* Its own coordinator is there for sure, and holds the job's warning, so that is called even when time is up. */
static bool call_own(struct link_test *link)
{
	return link->full->coordinator.end == CHILD_RUNNING &&
	       call(link, clock_now_ms() + meet_ms(link)) == CALL_JOINED;
}

/* Each stand-in has a turn at which it begins. All whose turn has come are called, the earliest first. */
static bool join_stand_in(struct link_test *link, bool first_may_come, int64_t end_ms)
{
	const struct session *session = &link->full->session;
	size_t count = meeting_candidate_count(session->expected_count);
	int64_t from_ms = clock_now_ms(), turn_ms = MAX((end_ms - from_ms) / (int64_t)count, 1);
	unsigned hopeless = !first_may_come;

	while (clock_now_ms() < end_ms && hopeless != BIT(count) - 1) {
		for (size_t rank = 0; rank < count && clock_now_ms() < end_ms; rank++) {
			if (hopeless & BIT(rank))
				continue;
			/* Where all before it are hopeless, its turn has come. */
			if (hopeless != BIT(rank) - 1 && clock_now_ms() < from_ms + ((int64_t)rank - 1) * turn_ms)
				break;
			choose_coordinator(link, session_expected_node(session, rank));
			if (full_is_coordinated_here(link->full)) {
				coordinate(link, end_ms);
				return call_own(link);
			}

			enum call outcome = call(link, MIN(clock_now_ms() + turn_ms / CALLS_IN_TURN + 1, end_ms));

			if (outcome == CALL_JOINED)
				return true;
			hopeless |= outcome == CALL_HOPELESS ? BIT(rank) : 0;
		}
	}
	return false;
}

static bool join_any(struct link_test *link, int64_t end_ms)
{
	const struct session *session = &link->full->session;
	size_t first = session->first;
	bool has_stand_ins = meeting_candidate_count(session->expected_count) > 1;
	enum call outcome = call(link, has_stand_ins ? (clock_now_ms() + end_ms) / 2 : end_ms);

	if (outcome == CALL_JOINED)
		return true;
	address_doubt(session, link->state, first);
	return has_stand_ins && join_stand_in(link, outcome == CALL_UNANSWERED, end_ms);
}

/* After a miss, a glance at a peer's port shows whether a firewall is still in the way. */
static bool is_worth_waiting(struct link_test *link, int64_t end_ms, bool *host_answers)
{
	const struct session *session = &link->full->session;
	size_t peer = session_expected_node(session, full_is_coordinated_here(link->full));

	if (link->meetings.misses) {
		struct addresses addresses = find(link, peer, end_ms);
		int64_t until_ms = MIN(clock_now_ms() + meeting_glance_ms(meet_ms(link)), end_ms);

		/* That counts as a miss, or a name server that hangs would cost every job the whole wait. */
		if (!addresses.count)
			return !meetings_have_given_up(&link->meetings, clock_now_ms());
		*host_answers = join_host_answers(session, &addresses, until_ms);
		if (!*host_answers)
			address_doubt(session, link->state, peer);
	}
	return meeting_is_worth_waiting_for(&link->meetings, *host_answers, clock_now_ms());
}

static bool join(struct link_test *link, bool is_leaving)
{
	struct full_check *full = link->full;
	struct agent *agent = &full->agent;
	int64_t now_ms = clock_now_ms(), glance_end_ms = now_ms + meeting_glance_ms(meet_ms(link));
	bool host_answers = false;

	agent->session = &full->session;
	agent->meet_end_ms =
		no_later_than(full->session.limit.tests_end_ms, now_ms + meet_ms(link) - link->spent_ms);
	agent->waits_alone = is_worth_waiting(link, agent->meet_end_ms, &host_answers);
	if (full_is_coordinated_here(full)) {
		if (!agent->waits_alone)
			clock_sleep_ms(MAX(glance_end_ms - clock_now_ms(), 0));
		return call_own(link);
	}
	if (agent->waits_alone && !is_leaving)
		return join_any(link, agent->meet_end_ms);
	return (agent->waits_alone || host_answers) &&
	       call(link, clock_now_ms() + meeting_glance_ms(meet_ms(link))) == CALL_JOINED;
}

static bool may_be_partner(const struct session *session, size_t node_id)
{
	return session->members[node_id].is_expected &&
	       session->members[node_id].group == session->members[session->own].group;
}

static bool has_passed_with_neighbours(const struct link_test *link)
{
	const struct session *session = &link->full->session;
	size_t count = session->node_count, next = (session->own + 1) % count,
	       previous = (session->own + count - 1) % count;

	while (!may_be_partner(session, next))
		next = (next + 1) % count;
	while (!may_be_partner(session, previous))
		previous = (previous + count - 1) % count;
	return meetings_have_passed_with(&link->meetings, session->members[next].name) &&
	       meetings_have_passed_with(&link->meetings, session->members[previous].name);
}

static void remember_meeting(struct link_test *link)
{
	const struct full_check *full = link->full;
	const struct session *session = &full->session;
	bool have_all_passed =
		full->agent.peer_result.is_proved && full->agent.met_count == session->expected_count;

	meetings_add_meeting(&link->meetings, clock_now_ms());
	for (size_t node_id = 0; have_all_passed && node_id < session->node_count; node_id++)
		if (may_be_partner(session, node_id))
			meetings_add_pass(&link->meetings, session->members[node_id].name);
	/* So where no rail works, that stops one job, and no other until the node has passed again. */
	if (full->end.job_is_stopped)
		meetings_forget_passes(&link->meetings);
}

static void remember(struct link_test *link)
{
	struct full_check *full = link->full;
	const struct agent *agent = &full->agent;

	if (full->has_end && (agent->met_count > 1 || !full_is_coordinated_here(full))) {
		remember_meeting(link);
	} else if (agent->waits_alone) {
		if (!full->trouble.text[0])
			error_set(&full->trouble, "no other node came");
		link->is_first_miss = !link->meetings.misses;
		meetings_add_miss(&link->meetings, full->trouble.text, clock_now_ms());
		address_doubt(&full->session, link->state, full->session.own);
	} else {
		return;
	}
	link_test_store(link->state, &link->meetings);
}

void link_take_part(struct link_test *link, const struct quick_check *check)
{
	struct full_check *full = link->full;

	full->agent.check = check;
	full->agent.has_passed_link_test = has_passed_with_neighbours(link);
	full->has_end = join(link, false) && agent_serve(&full->agent, &full->end, &full->trouble);
	full->agent.response = (struct response){0};
	remember(link);
}

void link_leave(struct link_test *link)
{
	if (join(link, true))
		agent_leave(&link->full->agent);
}
