/*
 * The coordinator's connections. A node gets its seat by proving who it is. Whoever else connects, or sends what is
 * malformed, is dropped, and the owner hears nothing of it.
 *
 * A seat is taken for good once the owner has accepted a message from it. Until then the node may knock again, as
 * it does when it has tired of waiting for a busy coordinator.
 */
#pragma once

#include "peer/channel.h"
#include "peer/session.h"

struct hub_owner {
	void *context;
	/* False drops the node. */
	bool (*on_message)(void *context, size_t seat, const struct header *header, const void *payload);
	void (*on_leaving)(void *context, size_t seat);
};

struct hub {
	const struct session *session;
	struct hub_owner owner;
	int listener, epoll;
	struct caller **seats;
	bool *was_taken;
	struct caller *strangers, *dropped, *relaying_to;
	size_t stranger_count;
};

/* Listens on one of the session's ports; `address` is numeric, or NULL for all. Returns the socket, or -1. */
int hub_listen(const struct session *session, const char *address, struct error *error);

void hub_open(struct hub *hub, const struct session *session, int listener, struct hub_owner owner);

/* Handles what happens until something has, or until the deadline. False once that has passed. */
bool hub_serve(struct hub *hub, int64_t deadline_ms);

/* Does nothing for an empty seat. A node whose connection fails leaves in the next hub_serve. */
void hub_send(struct hub *hub, size_t seat, struct header header, const void *payload);

/* The same from within on_message, where it is cheaper: what came in together goes out together. */
void hub_relay(struct hub *hub, size_t seat, struct header header, const void *payload);

void hub_close(struct hub *hub);
