#include "peer/join.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "peer/prover.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/file.h"

/* A pause is a share of the time waited so far, and longer in a large job, whose nodes all call one host. */
enum { PAUSE_SHARE = 8, NODES_PER_MS = 64, LONGEST_PAUSE_MS = 500 };

/* Calls to all ports, and calls that cost a credential, are made less often. */
enum { COSTLY_PAUSE_MS = 20, LONGEST_SWEEP_PAUSE_MS = 1000 };

enum { CONNECT_MS = 1500, LEAST_CREDENTIAL_MS = 200, TRIAL_MS = 5000 };

struct join {
	const struct session *session;
	struct join_limits limits;
	int64_t connect_ms;
	struct prover prover;
	struct channel *channel;
	bool has_called; /* once at least, so that the outcome says something of the other end */
	enum join_outcome outcome;
	struct error *error;
};

/* Returns 0 or an errno. */
static int call(struct join *join, struct sockaddr_storage address, int port)
{
	int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), failure = ETIMEDOUT;
	int64_t allowed_ms = MIN(MAX(join->limits.call_until_ms - clock_now_ms(), 0), join->connect_ms);

	if (fd < 0)
		return errno;
	address_set_port(&address, port);
	channel_open(join->channel, fd, session_silence_ms(join->session));
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 && errno != EINPROGRESS)
		failure = errno;
	else if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, (int)allowed_ms) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof(failure)});
	if (failure)
		channel_close(join->channel);
	return failure;
}

struct trial {
	const struct session *session;
	int64_t deadline_ms;
};

struct trial_answer {
	bool is_possible;
	struct error error;
};

static void try_in_child(void *context, int out)
{
	const struct trial *trial = context;
	struct trial_answer answer = {0};
	struct prover prover;

	answer.is_possible = prover_open(&prover, trial->session, trial->deadline_ms, &answer.error) &&
			     prover_make(&prover, NULL, trial->deadline_ms, &answer.error);
	prover_close(&prover);
	file_write_all(out, &answer, sizeof(answer));
}

/* In a child, so that no copy of the key stays here: a fork of this process may yet run an installer's library. */
bool join_is_possible(const struct session *session, struct error *error)
{
	int64_t now_ms = clock_now_ms();
	struct trial trial = {session, MAX(no_later_than(session->limit.tests_end_ms, now_ms + TRIAL_MS),
					   now_ms + LEAST_CREDENTIAL_MS)};
	struct trial_answer answer = {.error = {"no credential could be made in time"}};

	child_ask(try_in_child, &trial, trial.deadline_ms - now_ms + LEAST_CREDENTIAL_MS, &answer, sizeof(answer));
	if (!answer.is_possible)
		*error = answer.error;
	return answer.is_possible;
}

static enum join_outcome ask_to_join(struct join *join, struct error *error)
{
	struct channel *channel = join->channel;
	struct header header = {MESSAGE_JOIN, PROTOCOL_VERSION, .number = (uint32_t)join->session->own};
	int64_t began_ms = clock_now_ms(), deadline_ms = join->limits.answer_until_ms;

	if (!prover_make(&join->prover, channel, deadline_ms, error)) {
		channel_close(channel);
		/* munged is not to blame for a deadline that was about to pass. */
		if (clock_now_ms() < deadline_ms || deadline_ms - began_ms >= LEAST_CREDENTIAL_MS)
			return JOIN_NO_CREDENTIAL;
		error_set(error, "it answered too late");
		return JOIN_REFUSED;
	}

	int64_t answer_ms = clock_now_ms() + session_answer_ms(join->session);

	if (message_send(channel, header, join->prover.credential) &&
	    channel_await(channel, MIN(answer_ms, deadline_ms)) && channel->header.type == MESSAGE_WELCOME &&
	    prover_believes(&join->prover, channel, deadline_ms))
		return JOIN_JOINED;
	channel_close(channel);
	error_set(error, "no coordinator of this job accepted our credential");
	return JOIN_NOT_ACCEPTED;
}

static bool is_settled(enum join_outcome outcome)
{
	return outcome == JOIN_JOINED || outcome == JOIN_NO_CREDENTIAL;
}

static bool goes_on(const struct join *join)
{
	return !is_settled(join->outcome) && (!join->has_called || clock_now_ms() < join->limits.call_until_ms);
}

static void sweep(struct join *join, const struct sockaddr_storage *address, int ports)
{
	for (int attempt = 0; attempt < ports && goes_on(join); attempt++) {
		int port = session_port(join->session, attempt), failure = call(join, *address, port);
		enum join_outcome met = failure == ECONNREFUSED ? JOIN_REFUSED : JOIN_SILENCE;
		struct error error;

		join->has_called = true;
		if (failure) {
			error_set(&error, "port %d: %s", port, strerror(failure));
		} else {
			met = ask_to_join(join, &error);
			/* If someone else has this port, our coordinator took a later one. */
			ports = session_port_count(join->session);
		}
		/* Whoever turns us away on a later port is most likely another job's coordinator. */
		if (is_settled(met) || (attempt == 0 && (met > join->outcome || !join->error->text[0]))) {
			join->outcome = met;
			TEXT_COPY(join->error->text, met == JOIN_JOINED ? "" : error.text);
		}
		/* No other port of a machine that is silent or out of reach will do better. */
		if (met == JOIN_SILENCE)
			break;
	}
}

static void keep_calling(struct join *join, const struct addresses *addresses)
{
	int64_t began_ms = clock_now_ms(), crowd_ms = (int64_t)join->session->node_count / NODES_PER_MS;
	int64_t sweep_ms = began_ms + COSTLY_PAUSE_MS + PAUSE_SHARE * crowd_ms;

	while (addresses->count && goes_on(join)) {
		int64_t now_ms = clock_now_ms();
		bool sweeps = now_ms >= sweep_ms;

		if (sweeps)
			sweep_ms = now_ms + MIN(2 * (now_ms - began_ms), LONGEST_SWEEP_PAUSE_MS);
		for (size_t i = 0; i < addresses->count; i++)
			sweep(join, &addresses->items[i], sweeps ? session_port_count(join->session) : 1);
		now_ms = clock_now_ms();

		int64_t pause_ms = (join->outcome == JOIN_NOT_ACCEPTED ? COSTLY_PAUSE_MS : 1) + crowd_ms +
				   (now_ms - began_ms) / PAUSE_SHARE;

		/* At most half of what is left, so that a coordinator which comes just in time is still met. */
		if (goes_on(join))
			clock_sleep_ms(MIN(MIN(pause_ms, LONGEST_PAUSE_MS),
					   (join->limits.call_until_ms - now_ms + 1) / 2));
	}
}

/* A silent address leaves time for the others. */
static int64_t time_to_connect_ms(const struct addresses *addresses, int64_t deadline_ms)
{
	return MIN(MAX((deadline_ms - clock_now_ms()) / (int64_t)MAX(addresses->count, 1), 1), CONNECT_MS);
}

enum join_outcome join_coordinator(const struct session *session, const struct addresses *addresses,
				   struct join_limits limits, struct channel *channel, struct error *error)
{
	struct join join = {session, limits, time_to_connect_ms(addresses, limits.call_until_ms),
			    .channel = channel, .error = error};

	*channel = (struct channel){.fd = -1};
	error->text[0] = '\0';
	if (prover_open(&join.prover, session, limits.answer_until_ms, error))
		keep_calling(&join, addresses);
	else
		join.outcome = JOIN_NO_CREDENTIAL;
	prover_close(&join.prover);
	return join.outcome;
}

bool join_host_answers(const struct session *session, const struct addresses *addresses, int64_t deadline_ms)
{
	struct channel channel = {.fd = -1};
	struct join join = {session,
			    {.call_until_ms = deadline_ms},
			    time_to_connect_ms(addresses, deadline_ms),
			    .channel = &channel};

	for (size_t i = 0; i < addresses->count; i++) {
		int failure = call(&join, addresses->items[i], session_port(session, 0));

		channel_close(&channel);
		if (!failure || failure == ECONNREFUSED)
			return true;
	}
	return false;
}
