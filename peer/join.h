/* Finds the session's coordinator among its ports, and has both ends prove themselves. */
#pragma once

#include "peer/address.h"
#include "peer/messages.h"

/* Of the first three, the last that any call met is the outcome. */
enum join_outcome {
	JOIN_SILENCE,	   /* no call was answered, or the host is out of reach: as behind a firewall */
	JOIN_REFUSED,	   /* the host answers, and nobody listens */
	JOIN_NOT_ACCEPTED, /* somebody listens, and did not welcome us with a good credential */
	JOIN_NO_CREDENTIAL,
	JOIN_JOINED,
};

/* Whether this node can make a credential. */
bool join_is_possible(const struct session *session, struct error *error);

struct join_limits {
	int64_t call_until_ms;	 /* for a connection, as the coordinator may start late */
	int64_t answer_until_ms; /* for the credentials on one that was accepted; not before the other */
};

/* Keeps to the limits whatever munged does. After JOIN_JOINED the channel's header is the WELCOME. */
enum join_outcome join_coordinator(const struct session *session, const struct addresses *addresses,
				   struct join_limits limits, struct channel *channel, struct error *error);

/* Whether a call to the session's first port is accepted or refused, and not met with silence. It sends nothing. */
bool join_host_answers(const struct session *session, const struct addresses *addresses, int64_t deadline_ms);
