#include "peer/prover.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"

enum { LONGEST_CALL_MS = 5000, EXIT_MS = 2 };

struct munge_request {
	bool is_to_verify;
	char claim[CLAIM_BYTES], shown[CREDENTIAL_BYTES];
};

struct answer {
	bool is_good;
	struct key key;
	char credential[CREDENTIAL_BYTES];
	struct error error;
};

static struct key_source configured_key(const struct session *session)
{
	return key_source_of(session->checks->key_file, &session->slurm_key);
}

struct key_source prover_key_source(const struct session *session)
{
	return geteuid() == 0 ? configured_key(session) : (struct key_source){0};
}

static void read_key_in_child(void *source, int out)
{
	struct answer answer = {0};
	struct distrust why;

	answer.is_good = key_read(source, &answer.key, &why);
	answer.error = why.error;
	file_write_all(out, &answer, sizeof(answer));
}

static void serve_munge_in_child(void *socket, int out)
{
	struct munge_request request;

	while (TEMP_FAILURE_RETRY(read(CHILD_EXTRA_FD, &request, sizeof(request))) == sizeof(request)) {
		struct answer answer = {0};

		answer.is_good = request.is_to_verify
					 ? credential_proves(socket, request.shown, request.claim)
					 : credential_make(socket, request.claim, answer.credential, &answer.error);
		file_write_all(out, &answer, sizeof(answer));
	}
}

static int64_t end_of_call(int64_t deadline_ms)
{
	return MIN(deadline_ms, clock_now_ms() + LONGEST_CALL_MS);
}

bool prover_open(struct prover *prover, const struct session *session, int64_t deadline_ms, struct error *error)
{
	struct key_source source = prover_key_source(session);
	struct answer answer;

	*prover = (struct prover){.session = session, .uses_key = source.path != NULL, .requests = -1};
	if (prover->uses_key) {
		if (!child_ask(read_key_in_child, &source, end_of_call(deadline_ms) - clock_now_ms(), &answer,
			       sizeof(answer)))
			return error_set(error, "the key %s could not be read in time", source.path);
		prover->key = answer.key;
		return answer.is_good || error_set(error, "%s", answer.error.text);
	}
	prover->requests =
		child_start_with_line(&prover->munge, serve_munge_in_child, (void *)session->munge_socket);
	return prover->munge.end == CHILD_RUNNING ||
	       error_set(error, "no process for munge: %s", strerror(prover->munge.cause));
}

void prover_close(struct prover *prover)
{
	explicit_bzero(&prover->key, sizeof(prover->key));
	if (prover->requests < 0)
		return;
	close(prover->requests);
	child_await(&prover->munge, 1, clock_now_ms() + EXIT_MS);
	child_free(&prover->munge);
}

static struct answer ask_munge(struct prover *prover, const struct munge_request *request, int64_t deadline_ms)
{
	struct answer answer = {.error = {"munged did not answer"}};

	send(prover->requests, request, sizeof(*request), MSG_NOSIGNAL | MSG_DONTWAIT);

	struct answer *given = child_take(&prover->munge, sizeof(answer), end_of_call(deadline_ms));

	if (given)
		answer = *given;
	free(given);
	return answer;
}

static void write_claim(const struct session *session, const struct channel *channel, enum role claimed,
			char claim[CLAIM_BYTES])
{
	credential_claim(session->name, session->members[session->own].name, claimed, ROLE_AGENT, channel, claim);
}

bool prover_make(struct prover *prover, const struct channel *channel, int64_t deadline_ms, struct error *error)
{
	struct munge_request request = {0};

	if (channel)
		write_claim(prover->session, channel, ROLE_AGENT, request.claim);
	if (prover->uses_key)
		return key_sign(&prover->key, request.claim, "", key_now_ns(), prover->credential, error);

	struct answer answer = ask_munge(prover, &request, deadline_ms);

	if (!answer.is_good && configured_key(prover->session).path)
		return error_set(
			error,
			"only root can read the key with which nodes prove themselves here, so run this as "
			"root, or submit a job with --fabric-check=full (%.200s)",
			answer.error.text);
	TEXT_COPY(prover->credential, answer.credential);
	return answer.is_good || error_set(error, "%s", answer.error.text);
}

bool prover_believes(struct prover *prover, const struct channel *channel, int64_t deadline_ms)
{
	struct munge_request request = {.is_to_verify = true};

	write_claim(prover->session, channel, ROLE_COORDINATOR, request.claim);
	if (prover->uses_key)
		return key_proves(&prover->key, channel->payload, request.claim, prover->credential, key_now_ns(),
				  &(int64_t){0});
	return TEXT_COPY(request.shown, channel->payload) && ask_munge(prover, &request, deadline_ms).is_good;
}
