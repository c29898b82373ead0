/* Messages over a TCP connection that never blocks. An idle channel holds no buffer. */
#pragma once

#include "util/memory.h"
#include "util/text.h"

/* Enough for a node with the most rails, and the longest texts. */
enum { MOST_MESSAGE_BYTES = 16384 };

/* In the byte order of both ends, which their credentials make sure of. messages.h says what the numbers mean. */
struct header {
	uint8_t type, tag;
	uint16_t length;
	uint32_t number;
};

/* A far end that never pauses could otherwise keep its reader past any deadline. */
enum { MOST_MESSAGES_RECEIVED = 1000000, MOST_QUEUED_BYTES = 256 * 1024 };

struct channel {
	int fd; /* -1 once closed */
	struct header header;
	char *payload; /* terminated, for those that are text */
	char *inbox, *queue;
	size_t unread, queued, received;
};

/* A far end whose machine has died is noticed within about `silence_ms`. */
void channel_open(struct channel *channel, int fd, int64_t silence_ms);
void channel_close(struct channel *channel);

/* These close the channel on an error, and then return false. What can't be written at once is queued. */
bool channel_send(struct channel *channel, struct header header, const void *payload);
bool channel_queue(struct channel *channel, struct header header, const void *payload);
bool channel_flush(struct channel *channel);

/* True if `header` and `payload` now hold a whole message, valid until the next call. */
bool channel_receive(struct channel *channel);

/* Whether one has been read already. Poll does not show those. */
bool channel_has_message(const struct channel *channel);

/* Flushes and waits for a message. False at the deadline, or if the channel closed. */
bool channel_await(struct channel *channel, int64_t deadline_ms);

/* Appends " ADDRESS/PORT" of our own end or of the other, as both ends see it alike. */
void channel_describe_end(const struct channel *channel, bool is_own, char *buffer, size_t size);
