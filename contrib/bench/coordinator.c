/*
 * Usage: coordinator MUNGE_SOCKET PEERS RAILS full|link
 *
 * Runs the real coordinator in a child, on the loopback, and plays all of its peers. Prints the microseconds from
 * its start to its exit, its microseconds of CPU, and its peak memory in KiB.
 *
 * The peers' rail tests trade as many messages as real ones, each waiting for its partner's, but move no data. All
 * peers join at once. They make their credentials beforehand and do not verify the coordinator's, as that is work
 * for their own nodes.
 */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peer/coordinator.h"
#include "peer/credential.h"
#include "util/array.h"
#include "util/clock.h"

enum { TIMEOUT_MS = 60000, MOST_PEERS = 16384 };

/* The bytes of each message, as in probe/pair and probe/ucx/trial.c. An empty one ends the rail test. */
static const uint16_t verbs_messages[] = {112, 16, 16, 16, 1, 1, 0}, ucx_messages[] = {400, 1, 0};
static const uint16_t brief_messages[] = {72, 16, 16, 16, 0};

struct peer {
	struct channel channel;
	struct start start;
	uint8_t received[MOST_RAILS];
	uint32_t rail_tests_ended;
	bool is_proved;
};

static struct session session;
static const struct policy *policy;
static uint32_t rail_count;

static void need(bool has_worked, const char *what)
{
	if (!has_worked) {
		fprintf(stderr, "coordinator: %s\n", what);
		exit(2);
	}
}

static struct action_result refuse_to_act(const void *context, const struct action_request *action)
{
	(void)context;
	need(false, action->stop_why ? action->stop_why : "a node was to be drained");
	return (struct action_result){0};
}

/* Forked early, so that the peers' memory is not counted as its own. It starts when `go` closes. */
static pid_t fork_coordinator(int listener, int *go)
{
	struct coordinator_plan plan = {&session, policy, SCHEDULE_TWO_PARTNERS, true, .act = refuse_to_act};
	int ends[2];

	need(pipe(ends) == 0, "no pipe");

	pid_t pid = fork();

	need(pid >= 0, "no child");
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(ends[1]);
		if (read(ends[0], &(char){0}, 1) == 0)
			coordinator_run(&plan, listener, -1);
		_exit(0);
	}
	*go = ends[1];
	return pid;
}

static void ask_to_join(struct peer *peer, uint32_t node_id, const struct sockaddr_in *address)
{
	char claim[CLAIM_BYTES], credential[CREDENTIAL_BYTES];
	struct error error;
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	channel_open(&peer->channel, fd, TIMEOUT_MS);
	/* Or repeated runs would leave no port that is not in TIME_WAIT. */
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
	need(connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0,
	     "no connection; net.core.somaxconn and the limit on open files must allow one for each peer");
	credential_claim(session.name, session.members[node_id].name, ROLE_AGENT, ROLE_AGENT, &peer->channel,
			 claim);
	need(credential_make(session.munge_socket, claim, credential, &error), error.text);
	message_send(&peer->channel, (struct header){MESSAGE_JOIN, PROTOCOL_VERSION, .number = node_id},
		     credential);
}

static void say_hello(struct peer *peer)
{
	struct hello hello = {.policy_hash = policy->hash, .rail_count = rail_count};

	for (uint32_t i = 0; i < rail_count; i++)
		hello.rails[i] =
			(struct rail){"mlx5_0:1", 1, (int32_t)i, 4096, 160000000, NOT_KNOWN, .kinds = UINT32_MAX};
	message_send(&peer->channel, (struct header){MESSAGE_HELLO, .number = TIMEOUT_MS}, &hello);
}

static void relay_next(struct peer *peer, uint8_t rail_test, uint32_t round)
{
	static const char filler[MOST_MESSAGE_BYTES];
	const uint16_t *sizes = peer->start.is_brief ? brief_messages : verbs_messages;
	uint16_t size = (peer->start.kind == PAIR_TEST_VERBS ? sizes : ucx_messages)[peer->received[rail_test]];

	channel_send(&peer->channel, (struct header){MESSAGE_RELAY, rail_test, size, round}, filler);
	if (size || ++peer->rail_tests_ended < peer->start.rail_test_count)
		return;

	struct report report = {.direction_count = peer->start.rail_test_count};

	for (uint32_t i = 0; i < report.direction_count; i++)
		report.directions[i] =
			(struct direction){PROBE_PASSED, peer->start.largest_bytes, 190000000, 1000, ""};
	message_send(&peer->channel, (struct header){MESSAGE_REPORT, .number = round}, &report);
}

/* False at the end. */
static bool handle_message(struct peer *peer)
{
	struct header header = peer->channel.header;
	union message message;
	char tested[64];

	need(message_read(&header, peer->channel.payload, &message), "a malformed message");
	switch (header.type) {
	case MESSAGE_WELCOME:
		say_hello(peer);
		return true;
	case MESSAGE_START:
		peer->start = message.start;
		memset(peer->received, 0, sizeof(peer->received));
		peer->rail_tests_ended = 0;
		for (uint32_t rail_test = 0; rail_test < peer->start.rail_test_count; rail_test++)
			relay_next(peer, (uint8_t)rail_test, header.number);
		return true;
	case MESSAGE_RELAY:
		if (header.length) {
			peer->received[header.tag]++;
			relay_next(peer, header.tag, header.number);
		}
		return true;
	case MESSAGE_PEER_RESULT:
		peer->is_proved = message.peer_result.is_proved;
		return true;
	case MESSAGE_END:
		need(peer->is_proved, "a peer was not tested");
		TEXT_FORMAT(tested, "full check: %zu pairs tested on %u rail", session.node_count, rail_count);
		need(session.is_link_test ? !message.end.line[0] : text_starts(message.end.line, tested),
		     message.end.line);
		return false;
	default:
		return true;
	}
}

static void play_peers(int epoll)
{
	struct epoll_event events[256];

	for (size_t left = session.node_count; left;) {
		int count = epoll_wait(epoll, events, COUNT_OF(events), TIMEOUT_MS);

		need(count > 0, "the coordinator fell silent");
		for (int i = 0; i < count; i++) {
			struct peer *peer = events[i].data.ptr;
			bool goes_on = !channel_receive(&peer->channel) || handle_message(peer);

			while (goes_on && channel_has_message(&peer->channel) && channel_receive(&peer->channel))
				goes_on = handle_message(peer);
			need(peer->channel.fd >= 0 && !peer->channel.queued,
			     "a peer was dropped, or not listened to");
			if (!goes_on) {
				channel_close(&peer->channel);
				left--;
			}
		}
	}
}

static void open_session(const char *munge_socket, int64_t peer_count)
{
	static const char text[] =
		"{version: 1, groups: [{name: all, ports: [{match: {link_layer: infiniband}}]}]}";
	struct error error;
	char list[32];

	TEXT_FORMAT(list, "cn[1-%d]", (int)peer_count);
	policy = policy_parse("policy", text, strlen(text), &error);
	need(policy && session_open(&session, list, "cn1", policy, NULL, &error), error.text);
	TEXT_FORMAT(session.name, "benchmark %d", getpid());
	TEXT_COPY(session.munge_socket, munge_socket);
}

static long long microseconds(struct timeval time)
{
	return time.tv_sec * 1000000LL + time.tv_usec;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address;
	struct rlimit files;
	struct rusage usage;
	struct error error;
	int64_t peer_count = 0, rails = 0;
	int go, status;

	need(argc == 5 && text_to_number(argv[2], 10, MOST_PEERS, &peer_count) && peer_count > 2 &&
		     text_to_number(argv[3], 10, MOST_RAILS, &rails) && rails,
	     "usage: coordinator MUNGE_SOCKET PEERS RAILS full|link");
	rail_count = (uint32_t)rails;
	open_session(argv[1], peer_count);
	session.is_link_test = text_equal(argv[4], "link");

	struct addresses loopback = address_resolve("127.0.0.1");
	int listener = hub_listen(&session, loopback.items, &error);

	need(listener >= 0, error.text);
	getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof(address)});

	pid_t coordinator = fork_coordinator(listener, &go);
	struct peer *peers = memory_new(session.node_count, sizeof(*peers));
	int epoll = epoll_create1(0);

	close(listener);
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
	for (uint32_t i = 0; i < session.node_count; i++) {
		ask_to_join(&peers[i], i, &address);
		epoll_ctl(epoll, EPOLL_CTL_ADD, peers[i].channel.fd,
			  &(struct epoll_event){.events = EPOLLIN, .data.ptr = &peers[i]});
	}

	int64_t started_ns = clock_now_ns();

	close(go);
	play_peers(epoll);
	need(wait4(coordinator, &status, 0, &usage) == coordinator && status == 0, "the coordinator failed");
	printf("%lld %lld %ld\n", (long long)(clock_now_ns() - started_ns) / 1000,
	       microseconds(usage.ru_utime) + microseconds(usage.ru_stime), usage.ru_maxrss);
	free(peers);
	return 0;
}
