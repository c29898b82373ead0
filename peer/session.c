#include "peer/session.h"

#include <string.h>
#include <sys/param.h>

#include "policy/node_groups.h"
#include "util/hash.h"

enum { MOST_SESSION_NODES = 65536, LEAST_SILENCE_MS = 4000, JOINS_IN_MS = 2 };

static bool gets_full_check(const struct job *job, const struct group *group)
{
	const char *remark;

	return group && group_has_job_ports(group) &&
	       (!job || level_choose(job, &group->settings, &remark) == LEVEL_FULL);
}

static bool list_members(struct session *session, const char *node_list, const char *own_node,
			 const struct policy *policy, const struct job *job, struct error *error)
{
	struct hosts *hosts = hosts_parse(node_list, error);
	size_t count = hosts ? hosts_count(hosts) : 0;
	struct node_groups groups = {0};
	char name[LONGEST_NODE_NAME];

	session->own = SIZE_MAX;
	session->checks = &default_settings.checks;
	if (!hosts || count > MOST_SESSION_NODES) {
		hosts_free(hosts);
		return hosts && error_set(error, "the full check is limited to %d nodes", MOST_SESSION_NODES);
	}
	if (policy) {
		node_groups_add_list(&groups, hosts);
		node_groups_look_up(&groups, policy);
	}
	session->members = arena_new(&session->arena, count, sizeof(*session->members));
	for (size_t i = 0; i < count && hosts_shift(hosts, name, sizeof(name)); session->node_count = ++i) {
		const struct group *group = policy ? node_groups_get(&groups, name) : NULL;
		bool takes_part = (session->is_link_test ? job_gets_link_test : gets_full_check)(job, group);

		session->members[i] = (struct member){.name = arena_text(&session->arena, name),
						      .group = group,
						      .is_expected = !policy || takes_part};
		if (text_equal(name, own_node) && session->own == SIZE_MAX)
			session->own = i;
		if (session->members[i].is_expected && session->expected_count++ == 0) {
			session->first = i;
			session->checks = group ? &group->settings.checks : session->checks;
		}
	}
	node_groups_free(&groups);
	hosts_free(hosts);
	return session->own != SIZE_MAX || error_set(error, "this node, %s, is not in %.80s", own_node, node_list);
}

bool session_open(struct session *session, const char *node_list, const char *own_node, const struct policy *policy,
		  const struct job *job, struct error *error)
{
	*session = (struct session){0};
	return list_members(session, node_list, own_node, policy, job, error);
}

bool session_open_link_test(struct session *session, const struct policy *policy, const struct job *job,
			    struct error *error)
{
	*session = (struct session){.is_link_test = true};
	return list_members(session, job->nodes, job->node, policy, job, error);
}

size_t session_expected_node(const struct session *session, size_t rank)
{
	size_t node_id = 0;

	while (!session->members[node_id].is_expected || rank--)
		node_id++;
	return node_id;
}

void session_close(struct session *session)
{
	arena_free(&session->arena);
}

int session_port_count(const struct session *session)
{
	return session->checks->tcp_ports.last - session->checks->tcp_ports.first + 1;
}

int session_port(const struct session *session, int attempt)
{
	uint64_t start = hash_add(HASH_START, session->name, strlen(session->name)) >> 8;

	return session->checks->tcp_ports.first +
	       (int)((start + (uint64_t)attempt) % (uint64_t)session_port_count(session));
}

int64_t session_join_ms(const struct session *session)
{
	return session->checks->deadline.full_ms / 2;
}

int64_t session_answer_ms(const struct session *session)
{
	return session->is_link_test
		       ? session->checks->deadline.meet_ms / 4 + (int64_t)session->node_count / JOINS_IN_MS
		       : session_join_ms(session) / 2;
}

int64_t session_silence_ms(const struct session *session)
{
	return MAX(session->checks->deadline.full_ms / 4, LEAST_SILENCE_MS);
}
