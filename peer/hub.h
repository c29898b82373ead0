/*
 * The coordinator's connections. A node joins by proving who it is. Whoever else connects, or sends what is
 * malformed, is dropped, and the owner hears nothing of it.
 *
 * A node has joined for good once the owner has accepted a message from it. Until then it may connect again, as it
 * does when it has tired of waiting for a busy coordinator.
 */
#pragma once

#include <sys/queue.h>

#include "peer/address.h"
#include "peer/key.h"
#include "peer/messages.h"

struct hub_owner {
	void *context;
	/* False drops the node. */
	bool (*on_message)(void *context, size_t node_id, const struct header *header, const void *payload);
	void (*on_leaving)(void *context, size_t node_id);
	/* It has proved who it is, has been told our version, and is dropped. */
	void (*on_other_version)(void *context, size_t node_id);
};

struct hub {
	const struct session *session;
	struct hub_owner owner;
	int listener, epoll;
	struct connection **connections;
	bool *has_joined;
	bool has_key;
	struct key key;
	int64_t *latest_signed_ns; /* of each node's credentials */
	struct connection *dropped, *relaying_to;
	TAILQ_HEAD(, connection) unauthenticated; /* the oldest first */
	size_t unauthenticated_count;
};

/* Listens on one of the session's ports. Returns the socket, or -1. */
int hub_listen(const struct session *session, const struct sockaddr_storage *address, struct error *error);

void hub_open(struct hub *hub, const struct session *session, int listener, struct hub_owner owner);

/* Handles what happens until something has, or until the deadline. False once that has passed. */
bool hub_serve(struct hub *hub, int64_t deadline_ms);

/* As message_send, if the node is connected. One whose connection fails leaves in the next hub_serve. */
void hub_send(struct hub *hub, size_t node_id, struct header header, const void *body);

/* Passes a payload on from within on_message. What came in together goes out together. */
void hub_relay(struct hub *hub, size_t node_id, struct header header, const void *payload);

void hub_close(struct hub *hub);
