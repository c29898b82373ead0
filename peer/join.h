/* Finds the session's coordinator among its ports, and has both ends prove themselves. */
#pragma once

#include <sys/socket.h>

#include "peer/messages.h"
#include "peer/session.h"

enum { MOST_ADDRESSES = 4 };

struct addresses {
	struct sockaddr_storage items[MOST_ADDRESSES];
	size_t count;
};

/* Can block on a name server, so use a child. */
struct addresses join_resolve(const char *host);

/* Tries until the deadline, as the first node may start late. The channel's header is then the WELCOME. */
bool join_session(const struct session *session, const struct addresses *addresses, int64_t deadline_ms,
		  struct channel *channel, struct error *error);
