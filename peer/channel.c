#include "peer/channel.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/clock.h"

static void set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

void channel_open(struct channel *channel, int fd, int64_t silence_ms)
{
	*channel = (struct channel){.fd = fd};
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 2);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 1);
	set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, (int)silence_ms);
}

void channel_close(struct channel *channel)
{
	if (channel->fd >= 0)
		close(channel->fd);
	free(channel->payload);
	free(channel->inbox);
	free(channel->queue);
	memset(channel, 0, sizeof(*channel));
	channel->fd = -1;
}

static bool give_up(struct channel *channel)
{
	channel_close(channel);
	return false;
}

static void consume(char **buffer, size_t *length, size_t bytes)
{
	*length -= bytes;
	memmove(*buffer, *buffer + bytes, *length);
	if (!*length) {
		free(*buffer);
		*buffer = NULL;
	}
}

bool channel_flush(struct channel *channel)
{
	if (channel->fd < 0 || !channel->queued)
		return channel->fd >= 0;

	ssize_t sent =
		TEMP_FAILURE_RETRY(send(channel->fd, channel->queue, channel->queued, MSG_NOSIGNAL | MSG_DONTWAIT));

	if (sent < 0)
		return errno == EAGAIN || give_up(channel);
	consume(&channel->queue, &channel->queued, (size_t)sent);
	return true;
}

bool channel_queue(struct channel *channel, struct header header, const void *payload)
{
	size_t total = channel->queued + sizeof(header) + header.length;

	if (channel->fd < 0 || total > MOST_QUEUED_BYTES)
		return give_up(channel);
	channel->queue = memory_check(realloc(channel->queue, total));
	memcpy(channel->queue + channel->queued, &header, sizeof(header));
	if (header.length)
		memcpy(channel->queue + channel->queued + sizeof(header), payload, header.length);
	channel->queued = total;
	return true;
}

bool channel_send(struct channel *channel, struct header header, const void *payload)
{
	return channel_queue(channel, header, payload) && channel_flush(channel);
}

/* The next message's, or one of no length while that has not arrived. */
static struct header next_header(const struct channel *channel)
{
	struct header header = {0};

	if (channel->unread >= sizeof(header))
		memcpy(&header, channel->inbox, sizeof(header));
	return header;
}

bool channel_has_message(const struct channel *channel)
{
	return channel->unread >= sizeof(struct header) + next_header(channel).length;
}

/* As much as there is in one call, since calls are most of what a large job costs its coordinator. */
static void fill_inbox(struct channel *channel)
{
	char bytes[sizeof(struct header) + MOST_MESSAGE_BYTES];
	ssize_t got = TEMP_FAILURE_RETRY(recv(channel->fd, bytes, sizeof(bytes), MSG_DONTWAIT));

	if (got > 0) {
		channel->inbox = memory_check(realloc(channel->inbox, channel->unread + (size_t)got));
		memcpy(channel->inbox + channel->unread, bytes, (size_t)got);
		channel->unread += (size_t)got;
	} else if (got == 0 || errno != EAGAIN) {
		channel_close(channel);
	}
}

bool channel_receive(struct channel *channel)
{
	if (channel->fd >= 0 && !channel_has_message(channel))
		fill_inbox(channel);

	struct header header = next_header(channel);

	if (header.length > MOST_MESSAGE_BYTES)
		return give_up(channel);
	if (!channel_has_message(channel))
		return false;
	if (++channel->received > MOST_MESSAGES_RECEIVED)
		return give_up(channel);
	free(channel->payload);
	channel->header = header;
	channel->payload =
		memcpy(memory_new(header.length + 1U, 1), channel->inbox + sizeof(header), header.length);
	consume(&channel->inbox, &channel->unread, sizeof(header) + header.length);
	return true;
}

bool channel_await(struct channel *channel, int64_t deadline_ms)
{
	while (channel_flush(channel) && !channel_receive(channel)) {
		struct pollfd watched = {.fd = channel->fd, .events = channel->queued ? POLLIN | POLLOUT : POLLIN};
		int64_t left_ms = deadline_ms - clock_now_ms();

		if (channel->fd < 0 || left_ms <= 0)
			return false;
		poll(&watched, 1, (int)left_ms);
	}
	return channel->fd >= 0;
}

void channel_describe_end(const struct channel *channel, bool is_own, char *buffer, size_t size)
{
	struct sockaddr_storage address = {0};
	socklen_t length = sizeof(address);
	char host[64] = "", port[8] = "";

	if ((is_own ? getsockname(channel->fd, (struct sockaddr *)&address, &length)
		    : getpeername(channel->fd, (struct sockaddr *)&address, &length)) == 0)
		getnameinfo((struct sockaddr *)&address, length, host, sizeof(host), port, sizeof(port),
			    NI_NUMERICHOST | NI_NUMERICSERV);
	/* A listener for both families sees IPv4 in its mapped form, and a scope is a local name. */
	host[strcspn(host, "%")] = '\0';
	text_append(buffer, size, " %s/%s", host + (text_starts(host, "::ffff:") && strchr(host, '.') ? 7 : 0),
		    port);
}
