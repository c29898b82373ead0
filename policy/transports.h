/* The names that UCX_TLS takes (ucp_tl_aliases in UCX's ucp_context.c), and which of them cross the network. */
#pragma once

#include "policy/version.h"

struct transport {
	const char *name;
	unsigned network; /* a bit for each network transport that it stands for; 0 if it stays on the node */
};

extern const struct transport transport_table[];
extern const size_t transport_count;

const struct transport *transport_find(const char *name);
unsigned transports_network(const struct texts *names);

/* A value for UCX_TLS: the names, with the network transports narrowed to `shared`. */
void transports_narrow(const struct texts *names, unsigned shared, char *buffer, size_t size);
