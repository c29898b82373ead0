/*
 * Each address and GUID becomes a number in the order of first sight, so equal ones stay equal and nothing can be
 * worked back. What a check looks at is kept: an empty slot, a link-local address, IPv4 or IPv6, and whether it is
 * in its port's subnet. Starts as {0}; the caller frees `seen`.
 */
#pragma once

#include <stdio.h>

#include "policy/policy.h"

struct addresses {
	struct seen_value {
		uint64_t value;
		bool is_outside; /* where it was last a GID */
	} * seen;
	size_t count;
};

/* `subnet` is that of the port's rule, or NULL. */
void addresses_write_gid(struct addresses *all, const char *text, const struct subnet *subnet, FILE *out);

/* A GUID or a hardware address, told apart by length, and spelled as it was. */
void addresses_write_hex(struct addresses *all, const char *text, FILE *out);

/* It becomes what it did as a GID. False if the text is no IPv4 address. */
bool addresses_write_ipv4(struct addresses *all, const char *text, FILE *out);
