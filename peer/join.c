#include "peer/join.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "peer/credential.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

enum { FIRST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 500, SWEEP_EVERY = 4, CONNECT_MS = 1500 };
enum { MUNGE_MS = 5000, LEAST_MUNGE_MS = 200 };

/* Returns 0 or an errno. */
static int call(const struct session *session, struct sockaddr_storage address, int port, int64_t deadline_ms,
		struct channel *channel)
{
	int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), failure = ETIMEDOUT;
	int64_t left_ms = deadline_ms - clock_now_ms();

	if (fd < 0)
		return errno;
	address_set_port(&address, port);
	channel_open(channel, fd, session_silence_ms(session));
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 && errno != EINPROGRESS)
		failure = errno;
	else if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, (int)MIN(MAX(left_ms, 0), CONNECT_MS)) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof(failure)});
	if (failure)
		channel_close(channel);
	return failure;
}

struct munge_request {
	const char *socket, *shown; /* a credential to verify, or NULL to make one */
	char claim[CLAIM_BYTES];
};

struct munge_answer {
	bool is_good;
	char credential[CREDENTIAL_BYTES];
	struct error error;
};

static void ask_munge_in_child(void *context, int out)
{
	const struct munge_request *request = context;
	struct munge_answer answer = {0};

	answer.is_good =
		request->shown ? credential_proves(request->socket, request->shown, request->claim)
			       : credential_make(request->socket, request->claim, answer.credential, &answer.error);
	file_write_all(out, &answer, sizeof(answer));
}

/* Without a channel, the credential claims nothing. */
static struct munge_answer ask_munge(const struct session *session, const struct channel *channel,
				     const char *shown)
{
	struct munge_request request = {.socket = session->munge_socket, .shown = shown};
	struct munge_answer answer;
	int64_t now_ms = clock_now_ms();

	if (channel)
		credential_claim(session->name, session->members[session->own].name,
				 shown ? ROLE_COORDINATOR : ROLE_AGENT, ROLE_AGENT, channel, request.claim);
	if (!child_ask(ask_munge_in_child, &request,
		       MAX(no_later_than(session->limit.tests_end_ms, now_ms + MUNGE_MS) - now_ms, LEAST_MUNGE_MS),
		       &answer, sizeof(answer)))
		answer = (struct munge_answer){.error = {"munged did not answer"}};
	return answer;
}

bool join_is_possible(const struct session *session, struct error *error)
{
	struct munge_answer answer = ask_munge(session, NULL, NULL);

	*error = answer.error;
	return answer.is_good;
}

enum answer { ANSWER_JOINED, ANSWER_NOT_HERE, ANSWER_HOPELESS };

static enum answer ask_to_join(const struct session *session, struct channel *channel, int64_t deadline_ms,
			       struct error *error)
{
	struct munge_answer own = ask_munge(session, channel, NULL);
	struct header header = {MESSAGE_JOIN, PROTOCOL_VERSION, .number = (uint32_t)session->own};
	/* A coordinator may have thousands to admit, yet a silent listener must leave time for other ports. */
	int64_t answer_ms = clock_now_ms() + session_join_ms(session) / 2;

	if (own.is_good && message_send(channel, header, own.credential) &&
	    channel_await(channel, MIN(answer_ms, deadline_ms)) && channel->header.type == MESSAGE_WELCOME &&
	    ask_munge(session, channel, channel->payload).is_good)
		return ANSWER_JOINED;
	channel_close(channel);
	if (own.is_good)
		error_set(error, "no coordinator of this job accepted our credential");
	else
		*error = own.error;
	return own.is_good ? ANSWER_NOT_HERE : ANSWER_HOPELESS;
}

static enum answer sweep(const struct session *session, const struct sockaddr_storage *address, int ports,
			 int64_t deadline_ms, struct channel *channel, struct error *error)
{
	enum answer answer = ANSWER_NOT_HERE;

	for (int attempt = 0; attempt < ports && answer == ANSWER_NOT_HERE && clock_now_ms() < deadline_ms;
	     attempt++) {
		int failure = call(session, *address, session_port(session, attempt), deadline_ms, channel);

		if (!failure) {
			answer = ask_to_join(session, channel, deadline_ms, error);
			/* If someone else has this port, our coordinator took a later one. */
			ports = session_port_count(session);
		} else if (!error->text[0]) {
			error_set(error, "port %d: %s", session_port(session, attempt), strerror(failure));
		}
		/* No other port of a machine that is silent or out of reach will do better. */
		if (failure && failure != ECONNREFUSED)
			break;
	}
	return answer;
}

bool join_session(const struct session *session, const struct addresses *addresses, int64_t deadline_ms,
		  struct channel *channel, struct error *error)
{
	int64_t pause_ms = FIRST_PAUSE_MS;

	*channel = (struct channel){.fd = -1};
	error->text[0] = '\0';
	for (int pass = 0; clock_now_ms() < deadline_ms; pass++) {
		int ports = pass % SWEEP_EVERY == 1 ? session_port_count(session) : 1;

		for (size_t i = 0; i < addresses->count; i++) {
			enum answer answer =
				sweep(session, &addresses->items[i], ports, deadline_ms, channel, error);

			if (answer != ANSWER_NOT_HERE)
				return answer == ANSWER_JOINED;
		}
		clock_sleep_ms(MAX(MIN(pause_ms, deadline_ms - clock_now_ms()), 1));
		pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS);
	}
	return false;
}
