/* Whether a first policy may turn on checks.neighbours: only where switches have been seen to answer. */
#pragma once

#include "admin/policy/draft.h"

struct neighbours {
	size_t answered, unanswered; /* InfiniBand ports */
	char silent_port[80];
};

/* Asks the switches of a live node, up to the first silence. Of a capture, counts what its node had learnt. */
void neighbours_try(struct neighbours *neighbours, const char *node, const char *sysroot,
		    const struct node_facts *facts);

void neighbours_describe(const struct neighbours *neighbours, struct draft *draft);
