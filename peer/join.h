/* Finds the session's coordinator among its ports, and has both ends prove themselves. */
#pragma once

#include "peer/address.h"
#include "peer/messages.h"

/* Whether munged gives this node a credential. */
bool join_is_possible(const struct session *session, struct error *error);

/* Tries until the deadline, as the first node may start late. The channel's header is then the WELCOME. */
bool join_session(const struct session *session, const struct addresses *addresses, int64_t deadline_ms,
		  struct channel *channel, struct error *error);
