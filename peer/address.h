/* Where the first node listens, and where the others call it. */
#pragma once

#include <sys/socket.h>

#include "peer/session.h"
#include "record/node_addresses.h"

struct addresses {
	struct sockaddr_storage items[MOST_ADDRESSES];
	size_t count;
};

/* Can block on a name server. */
struct addresses address_resolve(const char *host);

/*
 * The first node's NodeAddr, or without `asks_slurm` its name, resolved. On that node itself it gives the one
 * address to listen on. None if there is none by the deadline.
 */
struct addresses address_of_first(const struct session *session, bool asks_slurm, int64_t deadline_ms);

/*
 * The same of any node, as this node remembers it, or else from slurm.conf. The controller is asked only where that
 * gives none, or after address_doubt.
 */
struct addresses address_recall(const struct session *session, const struct state *state, size_t node_id,
				int64_t deadline_ms);

/* Nobody was met at the address. The controller's own answer is believed for a while all the same. */
void address_doubt(const struct session *session, const struct state *state, size_t node_id);

/*
 * Of the addresses of this node's own name, the one at which the others will call. `outgoing` is the one from which
 * it reaches another of them, if that is known. It serves where the name gives only a loopback, as Debian has it.
 */
struct sockaddr_storage address_choose_own(const struct addresses *named, const struct sockaddr_storage *outgoing);

void address_set_port(struct sockaddr_storage *address, int port);
