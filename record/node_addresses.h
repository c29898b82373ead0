/*
 * Where this node has found others, so that a job costs neither a parse of slurm.conf nor a call to the controller.
 * One sparse file of a fixed size: a node whose slot another has taken is only looked up again.
 */
#pragma once

#include <netinet/in.h>

#include "record/state.h"

enum { MOST_ADDRESSES = 4 };

struct node_address {
	struct sockaddr_in6 items[MOST_ADDRESSES]; /* which has room for IPv4's too */
	size_t count;
	int64_t found_ms;
	bool is_from_controller;
	bool is_doubted; /* nobody was met there */
};

bool node_address_load(const struct state *state, const char *node, struct node_address *address);
void node_address_store(const struct state *state, const char *node, const struct node_address *address);
