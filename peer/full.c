#include "peer/full.h"

#include <sys/param.h>
#include <unistd.h>

#include "util/clock.h"

enum { LEAST_LOOK_UP_MS = 300 };

bool full_is_coordinated_here(const struct full_check *full)
{
	return full->session.own == full->session.first;
}

static void coordinate_in_child(void *context, int out)
{
	coordinator_run(context, CHILD_EXTRA_FD, out);
}

static bool find_first(struct full_check *full)
{
	const struct session *session = &full->session;
	int64_t now_ms = clock_now_ms();
	int64_t deadline_ms = no_later_than(session->limit.tests_end_ms, now_ms + session_join_ms(session) / 2);

	full->addresses = address_of_first(session, full->asks_slurm, MAX(deadline_ms, now_ms + LEAST_LOOK_UP_MS));
	return full->addresses.count ||
	       error_set(&full->trouble, "its name does not resolve%s",
			 full->asks_slurm ? ", and slurmctld gave no address in time" : "");
}

void full_prepare(struct full_check *full)
{
	full->plan.session = &full->session;
	full->agent.channel.fd = -1;
	full->coordinator = (struct child){.end = CHILD_NOT_STARTED, .fd = -1};
}

void full_start_coordinator(struct full_check *full)
{
	int listener = hub_listen(&full->session, full->addresses.items, &full->trouble);

	if (listener >= 0) {
		child_start_with(&full->coordinator, coordinate_in_child, &full->plan, listener);
		close(listener);
	}
}

void full_begin(struct full_check *full)
{
	full_prepare(full);
	if (full_is_coordinated_here(full) && find_first(full))
		full_start_coordinator(full);
}

void full_take_part(struct full_check *full, struct quick_check *check)
{
	struct findings *findings = &check->judgement.findings;
	const char *first = full->session.members[full->session.first].name;

	full->agent.session = &full->session;
	full->agent.check = check;
	if (!full_is_coordinated_here(full))
		find_first(full);
	if (!full->trouble.text[0])
		full->has_end = agent_take_part(&full->agent, &full->addresses, &full->end, &full->trouble);
	/* The agent's response points into the findings, which may now move. */
	full->agent.response = (struct response){0};
	if (!full->has_end && !full->agent.met_other_version)
		findings_add(findings, CODE_PEER_ABSENT, NULL, full->trouble.text, "the first node",
			     "the full check did not end, as its coordinator, %s, did not answer: %s", first,
			     full->trouble.text);
	else if (full->has_end && full->end.has_finding)
		findings_add_copy(findings, &full->end.finding);
}

void full_finish(struct full_check *full)
{
	/* It may still be serving the nodes that come late, unless we lost it. */
	bool is_alive = full->has_end || full->agent.met_other_version || full->agent.has_left;
	int64_t allowed_ms = is_alive ? session_join_ms(&full->session) + 2 * ACT_DEADLINE_MS : 0;

	channel_close(&full->agent.channel);
	child_await(&full->coordinator, 1,
		    no_later_than(full->session.limit.actions_end_ms, clock_now_ms() + allowed_ms));
}
