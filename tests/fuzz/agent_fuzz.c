/* A node's agent against a coordinator whose messages, and their damage, the input chooses. No child starts. */
#include <errno.h>
#include <unistd.h>

#include "peer/agent.h"
#include "tests/fuzz/node.h"
#include "tests/fuzz/support.h"
#include "util/child.h"
#include "util/clock.h"

enum { MOST_MESSAGES = 24 };

static struct choices choices;
static struct channel coordinator;

static void send_one(void)
{
	struct header header = {.type = (uint8_t)choose(&choices, MESSAGE_LEAVE + 2)};
	char payload[MOST_MESSAGE_BYTES] = "";
	union message message = {.peer_result = {0}};

	header.tag = (uint8_t)choose(&choices, 3);
	header.number = choose(&choices, 3);
	header.length = (uint16_t)choose(&choices, 16);
	if (header.type == MESSAGE_START)
		message.start = (struct start){
			PAIR_TEST_VERBS, true, choose(&choices, 2), false, 4096, 4096, 1000, 2, {1, 0}};
	if (header.type == MESSAGE_END)
		message.end = (struct end){.lowered_mtu_bytes = 1024};
	if (header.type == MESSAGE_START || header.type == MESSAGE_END || header.type == MESSAGE_PEER_RESULT)
		message_write(&header, &message, payload);
	if (choose(&choices, 2))
		damage(&choices, payload, header.length);
	if (choose(&choices, 2))
		damage(&choices, &header.number, sizeof(header.number));
	channel_send(&coordinator, header, payload);
}

/* The coordinator says all that it has to say at once, and no more. */
enum join_outcome join_coordinator(const struct session *session, const struct addresses *addresses,
				   struct join_limits limits, struct channel *channel, struct error *error)
{
	int ends[2];

	(void)session, (void)addresses, (void)limits, (void)error;
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	channel_open(channel, ends[0], 1000);
	channel_open(&coordinator, ends[1], 1000);
	channel->header = (struct header){MESSAGE_WELCOME, .tag = PROTOCOL_VERSION};
	for (int i = 0; i < MOST_MESSAGES && choices.left; i++)
		send_one();
	return shutdown(ends[1], SHUT_WR) == 0 ? JOIN_JOINED : JOIN_REFUSED;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name
void __wrap_child_start_with(struct child *child, child_work *work, void *context, int fd)
{
	(void)work, (void)context, (void)fd;
	*child = (struct child){.end = CHILD_NOT_STARTED, .cause = EAGAIN, .fd = -1};
}

static void check_progress(const char *line)
{
	REQUIRE(is_one_line(line));
}

static const struct quick_check *node_with_two_rails(void)
{
	static const struct port_rule rule = {.bandwidth = {NOT_KNOWN, NOT_KNOWN}};
	static const struct group group;
	static struct port_facts ports[] = {{.loopback = {PROBE_PASSED, .active_mtu_bytes = 4096}},
					    {.loopback = {PROBE_PASSED, .active_mtu_bytes = 4096}}};
	static struct port_judgement judged[] = {{&rule, PORT_WORKING}, {&rule, PORT_WORKING}};
	static const struct quick_check check = {.group = &group,
						 .settings = &default_settings,
						 .facts = {.ports = ports, .port_count = COUNT_OF(ports)},
						 .judgement.ports = judged};

	return &check;
}

void fuzz(char *input, size_t size)
{
	struct session session = {
		.members = &(struct member){.name = "cn1"}, .node_count = 1, .checks = &default_settings.checks};
	struct agent agent = {&session, node_with_two_rails(), .on_progress = check_progress};
	struct error error;
	struct end end;

	choices = (struct choices){input, size};
	if (agent_take_part(&agent, NULL, &end, &error)) {
		finding_check(&end.finding);
		REQUIRE(is_one_line(end.line));
	}
	if (agent.has_peer_result) {
		finding_check(&agent.peer_result.finding);
		for (size_t i = 0; i < MOST_RAILS; i++)
			REQUIRE(agent.peer_result.kbps[i] >= NOT_KNOWN);
	}
	REQUIRE(agent.deadline_ms - clock_now_ms() < 2 * LONGEST_WAIT_MS);
	channel_close(&agent.channel);
	channel_close(&coordinator);
}
