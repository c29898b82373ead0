/*
 * An anonymized capture does not name its node, but says where the policy lists it: "LIST SIZE PLACE", counting
 * the groups' host lists and then the exceptions'. So whoever has the policy judges it as that node.
 */
#pragma once

#include "admin/capture/source.h"

/* Empty if no list that matters holds the node. */
const char *node_place_of(const struct policy *policy, const char *node, struct arena *arena);

/* Gives the source its node's real name, if it has a place and the list still has that size. */
void node_place_follow(struct source *source, const char *policy_path);
