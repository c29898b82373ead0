#include "peer/hub.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "peer/prover.h"
#include "util/clock.h"

enum { EVENTS_AT_ONCE = 256, SPARE_UNAUTHENTICATED = 256, SPARE_DESCRIPTORS = 64, BACKLOG = 65535 };

/* A call to munged is mostly waiting, so a crowd's calls are made side by side. */
enum { MOST_HELPERS = 7, REQUESTS_PER_HELPER = 16 };

#define NOT_JOINED SIZE_MAX

struct connection {
	struct channel channel;
	size_t node_id;
	bool is_dropped, awaits_room;
	TAILQ_ENTRY(connection) link; /* among the unauthenticated */
	struct connection *next_dropped;
};

/* The JOINs that came in together. */
struct requests {
	struct hub *hub;
	struct request {
		struct connection *connection;
		char *answer; /* our credential, once theirs has proved good */
	} items[EVENTS_AT_ONCE];
	size_t count;
	atomic_size_t next;
};

static int listen_on(struct sockaddr_storage address, int port)
{
	int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	address_set_port(&address, port);
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
	if (fd < 0 || (bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 && listen(fd, BACKLOG) == 0))
		return fd;
	close(fd);
	return -1;
}

int hub_listen(const struct session *session, const struct sockaddr_storage *address, struct error *error)
{
	for (int attempt = 0; attempt < session_port_count(session); attempt++) {
		int fd = listen_on(*address, session_port(session, attempt));

		if (fd >= 0)
			return fd;
	}
	error_set(error, "no TCP port from %d to %d to listen on at its address: %s",
		  session->checks->tcp_ports.first, session->checks->tcp_ports.last, strerror(errno));
	return -1;
}

static size_t most_unauthenticated(const struct hub *hub)
{
	return hub->session->node_count + SPARE_UNAUTHENTICATED;
}

static void allow_descriptors(rlim_t needed)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= needed)
		return;
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){needed, MAX(needed, limit.rlim_max)}) < 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void hub_open(struct hub *hub, const struct session *session, int listener, struct hub_owner owner)
{
	*hub = (struct hub){
		.session = session,
		.owner = owner,
		.listener = listener,
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.connections = memory_new(session->node_count, sizeof(struct connection *)),
		.has_joined = memory_new(session->node_count, sizeof(bool)),
		.latest_signed_ns = memory_new(session->node_count, sizeof(int64_t)),
	};
	TAILQ_INIT(&hub->unauthenticated);

	struct key_source source = prover_key_source(session);

	/* This node's own agent says why a key is refused. */
	hub->has_key = source.path && key_read(&source, &hub->key, &(struct distrust){0});

	allow_descriptors(session->node_count + most_unauthenticated(hub) + SPARE_DESCRIPTORS);
	epoll_ctl(hub->epoll, EPOLL_CTL_ADD, listener, &(struct epoll_event){.events = EPOLLIN});
}

/* Freed later, since events that are already in hand may point to it. */
static void drop(struct hub *hub, struct connection *connection)
{
	if (connection->is_dropped)
		return;
	if (connection->node_id == NOT_JOINED) {
		TAILQ_REMOVE(&hub->unauthenticated, connection, link);
		hub->unauthenticated_count--;
	} else {
		hub->connections[connection->node_id] = NULL;
		connection->node_id = hub->has_joined[connection->node_id] ? connection->node_id : NOT_JOINED;
	}
	channel_close(&connection->channel);
	connection->is_dropped = true;
	connection->next_dropped = hub->dropped;
	hub->dropped = connection;
}

static bool free_dropped(struct hub *hub)
{
	bool had_any = hub->dropped != NULL;

	while (hub->dropped) {
		struct connection *connection = hub->dropped;
		size_t node_id = connection->node_id;

		hub->dropped = connection->next_dropped;
		free(connection);
		if (node_id != NOT_JOINED && hub->owner.on_leaving)
			hub->owner.on_leaving(hub->owner.context, node_id);
	}
	return had_any;
}

static void watch_for_room(struct hub *hub, struct connection *connection)
{
	bool awaits_room = connection->channel.queued > 0;

	if (connection->channel.fd < 0)
		drop(hub, connection);
	else if (awaits_room != connection->awaits_room)
		epoll_ctl(hub->epoll, EPOLL_CTL_MOD, connection->channel.fd,
			  &(struct epoll_event){.events = awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN,
						.data.ptr = connection});
	connection->awaits_room = awaits_room;
}

void hub_send(struct hub *hub, size_t node_id, struct header header, const void *body)
{
	struct connection *connection = hub->connections[node_id];

	if (connection) {
		message_send(&connection->channel, header, body);
		watch_for_room(hub, connection);
	}
}

static void send_relayed(struct hub *hub)
{
	struct connection *connection = hub->relaying_to;

	hub->relaying_to = NULL;
	if (connection) {
		channel_flush(&connection->channel);
		watch_for_room(hub, connection);
	}
}

void hub_relay(struct hub *hub, size_t node_id, struct header header, const void *payload)
{
	if (hub->relaying_to != hub->connections[node_id])
		send_relayed(hub);
	hub->relaying_to = hub->connections[node_id];
	if (hub->relaying_to)
		channel_queue(&hub->relaying_to->channel, header, payload);
}

/* Those who connect and stay silent make way, the oldest first. */
static void accept_connections(struct hub *hub)
{
	for (int i = 0; i < EVENTS_AT_ONCE; i++) {
		int fd = accept4(hub->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (hub->unauthenticated_count &&
		    (fd < 0 ? errno == EMFILE : hub->unauthenticated_count == most_unauthenticated(hub)))
			drop(hub, TAILQ_FIRST(&hub->unauthenticated));
		if (fd < 0)
			return;

		struct connection *connection = memory_new(1, sizeof(*connection));

		channel_open(&connection->channel, fd, session_silence_ms(hub->session));
		connection->node_id = NOT_JOINED;
		TAILQ_INSERT_TAIL(&hub->unauthenticated, connection, link);
		hub->unauthenticated_count++;
		epoll_ctl(hub->epoll, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){.events = EPOLLIN, .data.ptr = connection});
	}
}

/* In the kind that was shown, so that a node with another policy or version still learns that it differs. */
static void answer_request(struct hub *hub, struct request *request)
{
	const struct session *session = hub->session;
	const struct channel *channel = &request->connection->channel;
	size_t node_id = channel->header.number;
	const char *shown = channel->payload, *node = session->members[node_id].name;
	char claim[CLAIM_BYTES], own_claim[CLAIM_BYTES], answer[CREDENTIAL_BYTES];
	struct error ignored;

	credential_claim(session->name, node, ROLE_AGENT, ROLE_COORDINATOR, channel, claim);
	credential_claim(session->name, node, ROLE_COORDINATOR, ROLE_COORDINATOR, channel, own_claim);

	bool is_good;

	if (key_is_kind_of(shown))
		is_good = hub->has_key &&
			  key_proves(&hub->key, shown, claim, "", key_now_ns(), &hub->latest_signed_ns[node_id]) &&
			  key_sign(&hub->key, own_claim, shown, key_now_ns(), answer, &ignored);
	else
		is_good = credential_proves(session->munge_socket, shown, claim) &&
			  credential_make(session->munge_socket, own_claim, answer, &ignored);
	request->answer = is_good ? memory_check(strdup(answer)) : NULL;
}

static void *answer_remaining(void *context)
{
	struct requests *requests = context;

	for (size_t i; (i = requests->next++) < requests->count;)
		if (!requests->items[i].connection->is_dropped)
			answer_request(requests->hub, &requests->items[i]);
	return NULL;
}

/* A key needs no helper, and its memory of earlier credentials allows none. */
static void answer_requests(struct requests *requests)
{
	size_t wanted = requests->hub->has_key ? 0 : MIN(requests->count / REQUESTS_PER_HELPER, MOST_HELPERS);
	pthread_t helpers[MOST_HELPERS];
	size_t started = 0;

	while (started < wanted && pthread_create(&helpers[started], NULL, answer_remaining, requests) == 0)
		started++;
	answer_remaining(requests);
	while (started)
		pthread_join(helpers[--started], NULL);
}

static void take_request(struct requests *requests, struct connection *connection)
{
	const struct hub *hub = requests->hub;
	const struct header *header = &connection->channel.header;

	if (!channel_receive(&connection->channel))
		watch_for_room(requests->hub, connection);
	else if (header->type == MESSAGE_JOIN && header->number < hub->session->node_count &&
		 !hub->has_joined[header->number])
		requests->items[requests->count++] = (struct request){connection, NULL};
	else
		drop(requests->hub, connection);
}

static bool admit(struct hub *hub, struct connection *connection, const char *credential)
{
	size_t node_id = connection->channel.header.number;
	bool has_our_version = connection->channel.header.tag == PROTOCOL_VERSION;

	if (hub->has_joined[node_id])
		return false;
	if (hub->connections[node_id])
		drop(hub, hub->connections[node_id]);
	TAILQ_REMOVE(&hub->unauthenticated, connection, link);
	hub->unauthenticated_count--;
	connection->node_id = node_id;
	hub->connections[node_id] = connection;
	hub_send(hub, node_id, (struct header){MESSAGE_WELCOME, .tag = PROTOCOL_VERSION}, credential);
	if (!has_our_version)
		hub->owner.on_other_version(hub->owner.context, node_id);
	return has_our_version;
}

static bool hand_over(struct hub *hub, struct connection *connection)
{
	struct header header = connection->channel.header;
	/* Taken over, since the owner's answer may fail and close the channel while it still reads this. */
	char *payload = connection->channel.payload;
	bool has_joined = hub->has_joined[connection->node_id];

	connection->channel.payload = NULL;
	hub->has_joined[connection->node_id] = true;

	bool is_accepted = hub->owner.on_message(hub->owner.context, connection->node_id, &header, payload);

	hub->has_joined[connection->node_id] = has_joined || is_accepted;
	free(payload);
	return is_accepted;
}

static void serve_connection(struct hub *hub, struct connection *connection)
{
	channel_flush(&connection->channel);
	/* One read for each event, so that nobody can keep us from the others. */
	for (bool has_more = true; has_more && channel_receive(&connection->channel);
	     has_more = channel_has_message(&connection->channel))
		if (!hand_over(hub, connection))
			drop(hub, connection);
	watch_for_room(hub, connection);
	send_relayed(hub);
}

static void serve_requests(struct requests *requests)
{
	answer_requests(requests);
	for (struct request *at = requests->items; at < requests->items + requests->count; at++) {
		if (!at->answer || !admit(requests->hub, at->connection, at->answer))
			drop(requests->hub, at->connection);
		else if (channel_has_message(&at->connection->channel))
			serve_connection(requests->hub, at->connection);
		free(at->answer);
	}
}

bool hub_serve(struct hub *hub, int64_t deadline_ms)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int64_t left_ms = deadline_ms - clock_now_ms();

	if (free_dropped(hub) || left_ms <= 0)
		return left_ms > 0;

	int count = epoll_wait(hub->epoll, events, EVENTS_AT_ONCE, (int)left_ms);
	bool was_interrupted = count < 0 && errno == EINTR;
	struct requests requests = {.hub = hub};

	for (int i = 0; i < count; i++) {
		struct connection *connection = events[i].data.ptr;

		if (!connection)
			accept_connections(hub);
		else if (connection->node_id == NOT_JOINED)
			take_request(&requests, connection);
		else
			serve_connection(hub, connection);
	}
	serve_requests(&requests);
	free_dropped(hub);
	return count >= 0 || was_interrupted;
}

void hub_close(struct hub *hub)
{
	hub->owner.on_leaving = NULL;
	while (hub->unauthenticated_count)
		drop(hub, TAILQ_FIRST(&hub->unauthenticated));
	for (size_t node_id = 0; node_id < hub->session->node_count; node_id++)
		if (hub->connections[node_id])
			drop(hub, hub->connections[node_id]);
	free_dropped(hub);
	close(hub->epoll);
	close(hub->listener);
	free(hub->connections);
	free(hub->has_joined);
	free(hub->latest_signed_ns);
}
