#include "peer/session.h"

#include <string.h>
#include <sys/param.h>

#include "util/hash.h"

enum { MOST_SESSION_NODES = 65536, LEAST_SILENCE_MS = 4000 };

bool session_open(struct session *session, const char *node_list, const char *own_node, const struct policy *policy,
		  const struct job *job, struct error *error)
{
	struct hosts *hosts = hosts_parse(node_list, error);
	size_t count = hosts ? hosts_count(hosts) : 0;
	char name[LONGEST_NODE_NAME];

	*session = (struct session){.own = SIZE_MAX, .checks = &default_settings.checks};
	if (!hosts || count > MOST_SESSION_NODES) {
		hosts_free(hosts);
		return hosts && error_set(error, "the full check is limited to %d nodes", MOST_SESSION_NODES);
	}
	session->members = arena_new(&session->arena, count, sizeof(*session->members));
	for (size_t i = 0; i < count && hosts_shift(hosts, name, sizeof(name)); session->node_count = ++i) {
		const struct group *group = policy ? policy_group_of(policy, name) : NULL;
		const char *remark;
		bool takes_part = group && group_has_job_ports(group) &&
				  (!job || level_choose(job, &group->settings, &remark) == LEVEL_FULL);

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
	hosts_free(hosts);
	return session->own != SIZE_MAX || error_set(error, "this node, %s, is not in %.80s", own_node, node_list);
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

int64_t session_silence_ms(const struct session *session)
{
	return MAX(session->checks->deadline.full_ms / 4, LEAST_SILENCE_MS);
}
