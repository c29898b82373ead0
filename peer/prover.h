/*
 * An agent's credentials, each by a deadline. A key is read once, in a child. munged may hang, so its calls are
 * made by a child, which serves the whole of one join.
 */
#pragma once

#include "peer/key.h"
#include "peer/session.h"
#include "util/child.h"

struct prover {
	const struct session *session;
	bool uses_key;
	struct key key;
	struct child munge;
	int requests; /* to that child; or -1 */
	char credential[CREDENTIAL_BYTES];
};

/* The key that root uses in this session: the policy's, or else Slurm's under auth/slurm. Other users have munge.
 */
struct key_source prover_key_source(const struct session *session);

/* Needs prover_close even if it fails. */
bool prover_open(struct prover *prover, const struct session *session, int64_t deadline_ms, struct error *error);
void prover_close(struct prover *prover);

/* Fills `credential`. Without a channel it claims nothing. */
bool prover_make(struct prover *prover, const struct channel *channel, int64_t deadline_ms, struct error *error);

/* Whether the channel's payload is the coordinator's answer to that. */
bool prover_believes(struct prover *prover, const struct channel *channel, int64_t deadline_ms);
