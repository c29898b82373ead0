/*
 * The real coordinator, down to its sockets, against nodes whose faults and whose damaged messages the input
 * chooses. The nodes act whenever it waits, and time passes only when none has anything to say. munge is left out.
 */
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "peer/coordinator.h"
#include "peer/credential.h"
#include "tests/fuzz/node.h"
#include "tests/fuzz/support.h"

enum { MOST_PEERS = 9, MEET_MS = 2000, GOOD_KBPS = 190000000 };
enum trait { HEALTHY, BROKEN, SLOW, SMALL_PACKETS, SMALL_MTU, NO_UCX, FAILS_QUICK, OUT_OF_POLICY, TRAIT_COUNT };
enum mishap { NONE, DAMAGED, DAMAGED_HEADER, TWICE, LOST, HANGS_UP, MISHAP_ODDS = 16 };

static struct peer {
	struct channel channel;
	enum trait trait;
	uint32_t rail_count;
} peers[MOST_PEERS];

static struct choices choices;
static const struct policy *policy;
static struct session job;
static int64_t now_ms;
static bool all_is_well;

void credential_claim(const char *session, const char *node, enum role claimed, enum role own_role,
		      const struct channel *channel, char claim[CLAIM_BYTES])
{
	(void)session, (void)claimed, (void)own_role, (void)channel;
	text_format(claim, CLAIM_BYTES, "%s", node);
}

bool credential_make(const char *socket, const char *claim, char credential[CREDENTIAL_BYTES], struct error *error)
{
	(void)socket, (void)error;
	return text_format(credential, CREDENTIAL_BYTES, "%s", claim);
}

bool credential_proves(const char *socket, const char *credential, const char *claim)
{
	(void)socket;
	return text_equal(credential, claim);
}

static void say(struct peer *peer, struct header header, const void *body)
{
	char payload[MOST_MESSAGE_BYTES];

	message_write(&header, body, payload);

	enum mishap mishap = choose(&choices, MISHAP_ODDS);
	size_t size = header.length;

	all_is_well &= mishap == NONE || mishap > HANGS_UP;
	if (mishap == DAMAGED)
		damage(&choices, payload, size);
	if (mishap == DAMAGED_HEADER)
		damage(&choices, &header, sizeof(header));
	if (mishap == HANGS_UP)
		channel_close(&peer->channel);
	header.length = header.length < size ? header.length : (uint16_t)size;
	for (int times = mishap == TWICE ? 2 : mishap != LOST; times > 0; times--)
		channel_send(&peer->channel, header, payload);
}

static void say_hello(struct peer *peer)
{
	struct hello hello = {.policy_hash = policy->hash, .rail_count = peer->rail_count};

	for (int32_t i = 0; i < (int32_t)peer->rail_count; i++)
		hello.rails[i] =
			(struct rail){"mlx5_0:1",    1,	   i,	       peer->trait == SMALL_MTU ? 2048 : 4096,
				      GOOD_KBPS / 2, 5000, UINT32_MAX, .port_index = i};
	if (peer->trait == FAILS_QUICK && job.is_link_test) {
		say(peer, (struct header){MESSAGE_LEAVE, .number = MEET_MS}, NULL);
		return;
	}
	if (peer->trait >= FAILS_QUICK) {
		hello.has_finding = hello.has_drain = true;
		hello.stops_job = peer->trait == FAILS_QUICK;
		hello.worst = hello.drain_for = (struct finding){
			CODE_FIRMWARE, hello.stops_job ? SEVERITY_FAIL : SEVERITY_DRAIN, .message = "is old"};
	}
	say(peer, (struct header){MESSAGE_HELLO, .number = MEET_MS}, &hello);
}

static struct direction direction_of(const struct peer *peer, const struct start *start)
{
	if (peer->trait == BROKEN || (peer->trait == NO_UCX && start->kind != PAIR_TEST_VERBS))
		return (struct direction){PROBE_FAILED, 0, .detail = "no completion"};
	if (peer->trait == SMALL_PACKETS && (start->mtu_bytes == NOT_KNOWN || start->mtu_bytes > 1024))
		return (struct direction){PROBE_FAILED, 1025, .detail = "no completion"};
	return (struct direction){PROBE_PASSED, start->largest_bytes, peer->trait == SLOW ? 1000 : GOOD_KBPS, 1000,
				  ""};
}

static void run_pair_test(struct peer *peer, const struct start *start, uint32_t round)
{
	struct report report = {.direction_count = start->rail_test_count};

	for (uint32_t i = 0; i < start->rail_test_count; i++)
		report.directions[i] = direction_of(peer, start);
	say(peer, (struct header){MESSAGE_RELAY, .number = round}, "word");
	say(peer, (struct header){MESSAGE_REPORT, .number = round}, &report);
}

/* Whatever the coordinator was told, what it says must be sound. */
static void handle_message(struct peer *peer)
{
	struct header header = peer->channel.header;
	union message message;

	REQUIRE(message_read(&header, peer->channel.payload, &message));
	REQUIRE(!all_is_well || header.type != MESSAGE_OTHER_VERSION);
	if (header.type == MESSAGE_WELCOME)
		say_hello(peer);
	if (header.type == MESSAGE_START)
		run_pair_test(peer, &message.start, header.number);
	if (header.type == MESSAGE_OFFER_MTU)
		say(peer, (struct header){MESSAGE_CONFIRM_MTU, .tag = 1}, NULL);
	if (header.type == MESSAGE_END)
		REQUIRE(!all_is_well || (!message.end.has_finding && !message.end.job_is_stopped));
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __real_epoll_wait(int epoll, struct epoll_event *events, int most, int timeout_ms);

int __wrap_epoll_wait(int epoll, struct epoll_event *events, int most, int timeout_ms)
{
	for (struct peer *peer = peers; peer < peers + job.node_count; peer++)
		while (channel_receive(&peer->channel))
			handle_message(peer);

	int count = __real_epoll_wait(epoll, events, most, 0);

	REQUIRE(timeout_ms >= 0);
	now_ms += count ? 0 : timeout_ms;
	return count;
}

int64_t __wrap_clock_now_ms(void)
{
	return now_ms;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static struct action_result check_action(const void *context, const struct action_request *action)
{
	(void)context;
	REQUIRE(!all_is_well);
	REQUIRE(!action->stop_why || is_one_line(action->stop_why));
	for (size_t i = 0; i < action->bad_node_count; i++) {
		const struct finding *cause = action->bad_nodes[i].drain_for;

		if (!cause)
			continue;
		finding_check(cause);
		REQUIRE(cause->severity >= SEVERITY_DRAIN && !(code_table[cause->code].traits & CODE_NEVER_DRAINS));
	}
	return (struct action_result){.stop = action->stop_why && choose(&choices, 2) ? STOP_REQUEUED
										      : STOP_NOT_TRIED};
}

/* Returns the listener, at which all have asked to join. */
static int connect_peers(void)
{
	static const struct sockaddr_un address = {AF_UNIX, "coordinator"};
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	uint32_t rail_count = 1 + choose(&choices, 3);

	unlink(address.sun_path);
	REQUIRE(bind(listener, (const void *)&address, sizeof(address)) == 0 && listen(listener, MOST_PEERS) == 0);
	for (uint32_t node_id = 0; node_id < job.node_count; node_id++) {
		struct peer *peer = &peers[node_id];

		*peer = (struct peer){.trait = choose(&choices, 2) ? choose(&choices, TRAIT_COUNT) : HEALTHY,
				      .rail_count = rail_count};
		all_is_well &= peer->trait == HEALTHY;
		channel_open(&peer->channel, socket(AF_UNIX, SOCK_STREAM, 0), 1000);
		REQUIRE(connect(peer->channel.fd, (const void *)&address, sizeof(address)) == 0);
		say(peer, (struct header){MESSAGE_JOIN, PROTOCOL_VERSION, .number = node_id},
		    job.members[node_id].name);
	}
	return listener;
}

void fuzz(char *input, size_t size)
{
	static const char text[] = "{version: 1, groups: [{nodes: cn7, ports: []}, {ports: [{match: {port: 1}}]}]}";
	struct error error;
	char nodes[16];

	choices = (struct choices){input, size};
	all_is_well = true;
	policy = policy ? policy : policy_parse("p", text, strlen(text), &error);
	TEXT_FORMAT(nodes, "cn[1-%u]", 2 + choose(&choices, MOST_PEERS - 1));
	REQUIRE(session_open(&job, nodes, "cn1", policy, NULL, &error));

	bool is_by_hand = choose(&choices, 4) == 1;
	struct coordinator_plan plan = {&job, policy, is_by_hand ? SCHEDULE_ALL : SCHEDULE_TWO_PARTNERS, true,
					.act = is_by_hand ? NULL : check_action};

	job.is_link_test = !is_by_hand && choose(&choices, 2);
	coordinator_run(&plan, connect_peers(), -1);
	for (size_t i = 0; i < job.node_count; i++)
		channel_close(&peers[i].channel);
	session_close(&job);
}
