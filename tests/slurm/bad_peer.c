/*
 * Usage: bad_peer PORT MUNGE_SOCKET|SLURMS_KEY SESSION ACT [VERSION]
 *
 * Calls a full check's coordinator on the loopback as n2, does one thing wrong, and prints what became of that.
 * The act "listen" takes the port instead, and never answers; "welcome" answers n2 as its coordinator would.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peer/credential.h"
#include "peer/key.h"
#include "peer/messages.h"
#include "util/clock.h"

enum { TIMEOUT_MS = 30000 };

static struct sockaddr_in coordinator, own;
static struct channel channel = {.fd = -1};
static char credential[CREDENTIAL_BYTES];
static int64_t version = PROTOCOL_VERSION;

static void need(bool has_worked, const char *what)
{
	if (!has_worked) {
		perror(what);
		exit(1);
	}
}

/* Hanging up with a reset leaves the port free, so that a second call can look just like the first. */
static void call(bool from_same_port)
{
	channel_close(&channel);
	channel_open(&channel, socket(AF_INET, SOCK_STREAM, 0), TIMEOUT_MS);
	setsockopt(channel.fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
	/* A port that connect chose could be shared with another connection, and so be taken at the second call. */
	if (!from_same_port)
		own = (struct sockaddr_in){.sin_family = AF_INET};
	need(bind(channel.fd, (struct sockaddr *)&own, sizeof(own)) == 0, "bind");
	need(connect(channel.fd, (struct sockaddr *)&coordinator, sizeof(coordinator)) == 0, "connect");
	getsockname(channel.fd, (struct sockaddr *)&own, &(socklen_t){sizeof(own)});
}

static void print_answer(void)
{
	if (channel_await(&channel, clock_now_ms() + TIMEOUT_MS))
		puts(channel.header.type == MESSAGE_WELCOME ? "welcomed" : "answered");
	else
		puts(channel.fd < 0 ? "dropped" : "kept waiting");
}

static void say(struct header header, const void *body)
{
	message_send(&channel, header, body);
	print_answer();
}

static void ask_to_join(uint32_t node_id)
{
	say((struct header){MESSAGE_JOIN, (uint8_t)version, .number = node_id}, credential);
}

static int take_port(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
	need(bind(fd, (struct sockaddr *)&coordinator, sizeof(coordinator)) == 0 && listen(fd, 16) == 0, "listen");
	puts("listening");
	fflush(stdout);
	return fd;
}

/* `answers` is the other end's credential, or empty. */
static void prove(const char *means, const char *claim, const char *answers)
{
	struct stat file;
	struct key key;
	struct distrust why;
	struct error error;

	need(stat(means, &file) == 0, means);
	if (S_ISSOCK(file.st_mode)) {
		need(credential_make(means, claim, credential, &error), "munge");
		return;
	}
	need(key_read(&(struct key_source){means, true, file.st_uid}, &key, &why), means);
	need(key_sign(&key, claim, answers, key_now_ns(), credential, &error), "sign");
}

static int welcome_one(int listener, const char *means, const char *session)
{
	char claim[CLAIM_BYTES];

	channel_open(&channel, accept(listener, NULL, NULL), TIMEOUT_MS);
	credential_claim(session, "n2", ROLE_COORDINATOR, ROLE_COORDINATOR, &channel, claim);
	need(channel_await(&channel, clock_now_ms() + TIMEOUT_MS), "no request");
	prove(means, claim, channel.payload);
	say((struct header){MESSAGE_WELCOME, .tag = (uint8_t)version}, credential);
	return 0;
}

int main(int argc, char **argv)
{
	static const char filler[MOST_MESSAGE_BYTES + 1];
	struct hello failed = {.has_finding = true, .has_drain = true, .stops_job = true};
	char claim[CLAIM_BYTES];
	int64_t port;

	if (argc < 5 || !text_to_number(argv[1], 10, UINT16_MAX, &port) ||
	    (argc > 5 && !text_to_number(argv[5], 10, UINT8_MAX, &version)))
		return 2;

	const char *act = argv[4];
	bool is_first = text_equal(act, "node-has-joined");

	coordinator = (struct sockaddr_in){AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
	if (text_equal(act, "listen") && take_port() >= 0)
		return pause();
	if (text_equal(act, "welcome"))
		return welcome_one(take_port(), argv[2], argv[3]);
	failed.worst.severity = failed.drain_for.severity = SEVERITY_FAIL;
	call(false);
	credential_claim(argv[3], is_first ? "n1" : "n2",
			 text_equal(act, "other-role") ? ROLE_COORDINATOR : ROLE_AGENT, ROLE_AGENT, &channel,
			 claim);
	if (!text_equal(act, "no-credential"))
		prove(argv[2], claim, "");
	if (text_equal(act, "other-connection"))
		call(false);

	if (text_equal(act, "hello-first")) {
		say((struct header){MESSAGE_HELLO, .number = 1}, &failed);
	} else if (text_equal(act, "oversized")) {
		channel_send(&channel, (struct header){MESSAGE_JOIN, PROTOCOL_VERSION, sizeof(filler), 1}, filler);
		print_answer();
	} else {
		ask_to_join(text_equal(act, "no-such-node") ? UINT32_MAX : !is_first);
	}

	if (text_equal(act, "replay")) {
		call(true);
		ask_to_join(1);
	} else if (text_equal(act, "bad-hello")) {
		failed.rail_count = MOST_RAILS + 1;
		say((struct header){.type = MESSAGE_HELLO}, &failed);
	}
	return 0;
}
