#include "peer/hub.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "peer/credential.h"
#include "util/clock.h"

enum { EVENTS_AT_ONCE = 256, SPARE_STRANGERS = 256, SPARE_DESCRIPTORS = 64, BACKLOG = 65535 };

#define NO_SEAT SIZE_MAX

struct caller {
	struct channel channel;
	size_t seat;
	bool is_dropped, awaits_room;
	struct caller *previous,
		*next; /* among the strangers, a ring with the oldest first; or next among the dropped */
};

static int listen_on(const char *address, int port)
{
	struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
	char service[8];

	TEXT_FORMAT(service, "%d", port);
	if (getaddrinfo(address, service, &hints, &found) != 0)
		return -1;

	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd >= 0) {
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
		if (bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, BACKLOG) < 0) {
			int cause = errno;

			close(fd);
			errno = cause;
			fd = -1;
		}
	}
	freeaddrinfo(found);
	return fd;
}

int hub_listen(const struct session *session, const char *address, struct error *error)
{
	for (int attempt = 0; attempt < session_port_count(session); attempt++) {
		int fd = listen_on(address ? address : "::", session_port(session, attempt));

		if (fd < 0 && !address && errno != EADDRINUSE)
			fd = listen_on("0.0.0.0", session_port(session, attempt));
		if (fd >= 0)
			return fd;
	}
	error_set(error, "no TCP port from %d to %d to listen on: %s", session->checks->tcp_ports.first,
		  session->checks->tcp_ports.last, strerror(errno));
	return -1;
}

static size_t most_strangers(const struct hub *hub)
{
	return hub->session->node_count + SPARE_STRANGERS;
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
		.seats = memory_new(session->node_count, sizeof(struct caller *)),
		.was_taken = memory_new(session->node_count, sizeof(bool)),
	};
	allow_descriptors(session->node_count + most_strangers(hub) + SPARE_DESCRIPTORS);
	epoll_ctl(hub->epoll, EPOLL_CTL_ADD, listener, &(struct epoll_event){.events = EPOLLIN});
}

static void leave_strangers(struct hub *hub, struct caller *caller)
{
	caller->previous->next = caller->next;
	caller->next->previous = caller->previous;
	if (hub->strangers == caller)
		hub->strangers = caller->next == caller ? NULL : caller->next;
	hub->stranger_count--;
}

/* Freed later, since events that are already in hand may point to it. */
static void drop(struct hub *hub, struct caller *caller)
{
	if (caller->is_dropped)
		return;
	if (caller->seat == NO_SEAT)
		leave_strangers(hub, caller);
	else
		hub->seats[caller->seat] = NULL;
	if (caller->seat != NO_SEAT && !hub->was_taken[caller->seat])
		caller->seat = NO_SEAT;
	channel_close(&caller->channel);
	caller->is_dropped = true;
	caller->next = hub->dropped;
	hub->dropped = caller;
}

static bool bury_dropped(struct hub *hub)
{
	bool had_any = hub->dropped != NULL;

	while (hub->dropped) {
		struct caller *caller = hub->dropped;
		size_t seat = caller->seat;

		hub->dropped = caller->next;
		free(caller);
		if (seat != NO_SEAT && hub->owner.on_leaving)
			hub->owner.on_leaving(hub->owner.context, seat);
	}
	return had_any;
}

static void watch_for_room(struct hub *hub, struct caller *caller)
{
	bool awaits_room = caller->channel.queued > 0;

	if (caller->channel.fd < 0)
		drop(hub, caller);
	else if (awaits_room != caller->awaits_room)
		epoll_ctl(hub->epoll, EPOLL_CTL_MOD, caller->channel.fd,
			  &(struct epoll_event){.events = awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN,
						.data.ptr = caller});
	caller->awaits_room = awaits_room;
}

void hub_send(struct hub *hub, size_t seat, struct header header, const void *payload)
{
	struct caller *caller = hub->seats[seat];

	if (caller) {
		channel_send(&caller->channel, header, payload);
		watch_for_room(hub, caller);
	}
}

static void send_relayed(struct hub *hub)
{
	struct caller *caller = hub->relaying_to;

	hub->relaying_to = NULL;
	if (caller) {
		channel_flush(&caller->channel);
		watch_for_room(hub, caller);
	}
}

void hub_relay(struct hub *hub, size_t seat, struct header header, const void *payload)
{
	if (hub->relaying_to != hub->seats[seat])
		send_relayed(hub);
	hub->relaying_to = hub->seats[seat];
	if (hub->relaying_to)
		channel_queue(&hub->relaying_to->channel, header, payload);
}

/* Those who connect and stay silent make way, the oldest first. */
static void accept_callers(struct hub *hub)
{
	for (int i = 0; i < EVENTS_AT_ONCE; i++) {
		int fd = accept4(hub->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (hub->strangers && (fd < 0 ? errno == EMFILE : hub->stranger_count == most_strangers(hub)))
			drop(hub, hub->strangers);
		if (fd < 0)
			return;

		struct caller *caller = memory_new(1, sizeof(*caller)),
			      *oldest = hub->strangers ? hub->strangers : caller;

		channel_open(&caller->channel, fd, session_silence_ms(hub->session));
		caller->seat = NO_SEAT;
		caller->next = oldest;
		caller->previous = hub->strangers ? oldest->previous : caller;
		caller->previous->next = oldest->previous = caller;
		hub->strangers = oldest;
		hub->stranger_count++;
		epoll_ctl(hub->epoll, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){.events = EPOLLIN, .data.ptr = caller});
	}
}

static bool admit(struct hub *hub, struct caller *caller)
{
	const struct session *session = hub->session;
	const struct channel *channel = &caller->channel;
	size_t seat = channel->header.number;
	char claim[CLAIM_BYTES], credential[CREDENTIAL_BYTES];
	struct error ignored;

	if (channel->header.type != MESSAGE_KNOCK || seat >= session->node_count || hub->was_taken[seat])
		return false;
	credential_claim(session->name, session->nodes[seat], ROLE_AGENT, ROLE_COORDINATOR, channel, claim);
	if (!credential_proves(session->munge_socket, channel->payload, claim))
		return false;
	credential_claim(session->name, session->nodes[seat], ROLE_COORDINATOR, ROLE_COORDINATOR, channel, claim);
	if (!credential_make(session->munge_socket, claim, credential, &ignored))
		return false;
	if (hub->seats[seat])
		drop(hub, hub->seats[seat]);
	leave_strangers(hub, caller);
	caller->seat = seat;
	hub->seats[seat] = caller;
	hub_send(hub, seat, (struct header){.type = MESSAGE_WELCOME, .length = (uint16_t)strlen(credential)},
		 credential);
	return true;
}

static bool hand_over(struct hub *hub, struct caller *caller)
{
	struct header header = caller->channel.header;
	/* Taken over, since the owner's answer may fail and close the channel while it still reads this. */
	char *payload = caller->channel.payload;
	bool was_taken = hub->was_taken[caller->seat];

	caller->channel.payload = NULL;
	hub->was_taken[caller->seat] = true;

	bool is_accepted = hub->owner.on_message(hub->owner.context, caller->seat, &header, payload);

	hub->was_taken[caller->seat] = was_taken || is_accepted;
	free(payload);
	return is_accepted;
}

static void serve_caller(struct hub *hub, struct caller *caller)
{
	channel_flush(&caller->channel);
	/* One read for each event, so that nobody can keep us from the others. */
	for (bool has_more = true; has_more && channel_receive(&caller->channel);
	     has_more = channel_has_message(&caller->channel))
		if (!(caller->seat == NO_SEAT ? admit : hand_over)(hub, caller))
			drop(hub, caller);
	watch_for_room(hub, caller);
	send_relayed(hub);
}

bool hub_serve(struct hub *hub, int64_t deadline_ms)
{
	struct epoll_event events[EVENTS_AT_ONCE];
	int64_t left_ms = deadline_ms - clock_now_ms();

	if (bury_dropped(hub) || left_ms <= 0)
		return left_ms > 0;

	int count = epoll_wait(hub->epoll, events, EVENTS_AT_ONCE, (int)left_ms);

	for (int i = 0; i < count; i++) {
		if (events[i].data.ptr)
			serve_caller(hub, events[i].data.ptr);
		else
			accept_callers(hub);
	}
	bury_dropped(hub);
	return count >= 0 || errno == EINTR;
}

void hub_close(struct hub *hub)
{
	hub->owner.on_leaving = NULL;
	while (hub->strangers)
		drop(hub, hub->strangers);
	for (size_t seat = 0; seat < hub->session->node_count; seat++)
		if (hub->seats[seat])
			drop(hub, hub->seats[seat]);
	bury_dropped(hub);
	close(hub->epoll);
	close(hub->listener);
	free(hub->seats);
	free(hub->was_taken);
}
