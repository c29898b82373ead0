/* However a stream of bytes is cut up, the same messages come out, and one that is too long ends it. */
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "peer/channel.h"
#include "tests/fuzz/support.h"

static struct header header_at(const char *at, const char *end)
{
	struct header header = {0};

	if (end - at >= (ptrdiff_t)sizeof(header))
		memcpy(&header, at, sizeof(header));
	return header;
}

/* Returns where the next message starts. */
static const char *receive_all(struct channel *channel, const char *at, const char *end)
{
	while (channel_receive(channel)) {
		struct header header = header_at(at, end);

		REQUIRE(memcmp(&channel->header, &header, sizeof(header)) == 0);
		at += sizeof(header);
		REQUIRE(memcmp(channel->payload, at, header.length) == 0 && !channel->payload[header.length]);
		at += header.length;
	}

	size_t length = header_at(at, end).length;

	REQUIRE((channel->fd < 0) == (length > MOST_MESSAGE_BYTES));
	REQUIRE(channel->fd < 0 || (size_t)(end - at) < sizeof(struct header) + length);
	return at;
}

void fuzz(char *input, size_t size)
{
	struct choices cuts = {input, size};
	const char *unread = input;
	struct channel channel;
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	channel_open(&channel, ends[0], 1000);
	for (size_t sent = 0; sent < size && channel.fd >= 0;) {
		size_t piece = 1 + choose(&cuts, (unsigned)MIN(size - sent, MOST_MESSAGE_BYTES));

		REQUIRE(write(ends[1], input + sent, piece) == (ssize_t)piece);
		sent += piece;
		unread = receive_all(&channel, unread, input + sent);
	}
	channel_close(&channel);
	close(ends[1]);
}
