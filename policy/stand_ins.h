/*
 * An anonymized capture has stand-ins for the site's subnets and for the names that it gave to devices. To judge
 * one, the policy takes the same stand-ins. They follow from the policy alone, so the capture needs no key to them.
 */
#pragma once

#include "policy/policy.h"

/* In the root of such a capture. */
#define STAND_INS_FILE "fabric-check-stand-ins"

/* Texts, numbered in the order of first sight. Starts as {0}. */
struct numbering {
	char **items;
	size_t count;
};

size_t numbering_of(struct numbering *numbering, const char *text, size_t length);
void numbering_free(struct numbering *numbering);

/* For a device's name, or a glob of them. The words of drivers and of udev stay: mlx5_acme0 becomes mlx5_za0. */
void stand_in_name(struct numbering *words, const char *name, char *stand_in, size_t size);

/* One each for IPv4 and IPv6, routable and link-local. The last bit of its prefix tells "outside" from "inside". */
const struct subnet *stand_in_subnet(const uint8_t address[16]);

/* Changes the rules' subnets and globs of names. Their words come first in `words`. */
void policy_take_stand_ins(struct policy *policy, struct numbering *words);
