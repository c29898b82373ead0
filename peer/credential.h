/*
 * Proof of who is at a connection's other end, through munge. Calls here block while munged does, and
 * several threads may make them.
 *
 * A credential is made for one connection, and names the session, the agent's node, the role, and both addresses
 * with their ports. Any user may listen on our ports, so one that is captured must be of no use on another.
 */
#pragma once

#include "peer/channel.h"
#include "util/error.h"

enum { CLAIM_BYTES = 640, CREDENTIAL_BYTES = 2048 };

enum role { ROLE_AGENT, ROLE_COORDINATOR };

/* `session` stands for the job and its restart count. `own_role` is that of the end which has the channel. */
void credential_claim(const char *session, const char *node, enum role claimed, enum role own_role,
		      const struct channel *channel, char claim[CLAIM_BYTES]);

/* `socket` is munged's, or empty for its default. */
bool credential_make(const char *socket, const char *claim, char credential[CREDENTIAL_BYTES], struct error *error);

/* Whether it is fresh, was made by our own user, and makes just this claim. */
bool credential_proves(const char *socket, const char *credential, const char *claim);
