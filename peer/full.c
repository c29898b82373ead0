#include "peer/full.h"

#include <unistd.h>

#include "controller/config.h"
#include "util/clock.h"
#include "util/file.h"

bool full_is_coordinated_here(const struct full_check *full)
{
	return full->session.own == full->session.first;
}

static void coordinate_in_child(void *context, int out)
{
	coordinator_run(context, CHILD_EXTRA_FD, out);
}

void full_begin(struct full_check *full)
{
	full->plan.session = &full->session;
	full->agent.channel.fd = -1;
	full->coordinator = (struct child){.end = CHILD_NOT_STARTED, .fd = -1};
	if (!full_is_coordinated_here(full))
		return;

	int listener = hub_listen(&full->session, NULL, &full->trouble);

	if (listener >= 0) {
		child_start_with(&full->coordinator, coordinate_in_child, &full->plan, listener);
		close(listener);
	}
}

/* A NodeName need not resolve. */
static void locate_in_child(void *context, int out)
{
	const struct full_check *full = context;
	const char *name = full->session.members[full->session.first].name;
	char address[LONGEST_NODE_NAME];
	struct addresses addresses = join_resolve(
		full->asks_slurm && config_node_address(name, address, sizeof(address)) ? address : name);

	file_write_all(out, &addresses, sizeof(addresses));
}

void full_take_part(struct full_check *full, struct quick_check *check)
{
	struct findings *findings = &check->judgement.findings;
	const char *first = full->session.members[full->session.first].name;
	struct addresses addresses = {0};

	full->agent.session = &full->session;
	full->agent.check = check;
	if (full_is_coordinated_here(full))
		addresses = join_resolve("127.0.0.1");
	else if (!child_ask(locate_in_child, full, session_join_ms(&full->session) / 2, &addresses,
			    sizeof(addresses)))
		error_set(&full->trouble, "its address was not found in time");
	if (!full->trouble.text[0])
		full->has_end = agent_take_part(&full->agent, &addresses, &full->end, &full->trouble);
	/* The agent's response points into the findings, which may now move. */
	full->agent.response = (struct response){0};
	if (!full->has_end && !full->agent.met_other_version)
		findings_add(findings, CODE_PEER_ABSENT, NULL, full->trouble.text, "the first node",
			     "the full check did not end, for want of its first node, %s: %s", first,
			     full->trouble.text);
	else if (full->has_end && full->end.has_finding)
		findings_add_copy(findings, &full->end.finding);
}

void full_finish(struct full_check *full)
{
	/* It may still be serving the nodes that come late, unless we lost it. */
	bool is_alive = full->has_end || full->agent.met_other_version;
	int64_t allowed_ms = is_alive ? session_join_ms(&full->session) + 2 * ACT_DEADLINE_MS : 0;

	channel_close(&full->agent.channel);
	child_await(&full->coordinator, 1, clock_now_ms() + allowed_ms);
}
