/* What the consumers' files share. */
#pragma once

#include "policy/export.h"
#include "util/expectation.h"

#define AS_DECLARATION(upper, name) extern const struct consumer name##_consumer;
CONSUMERS(AS_DECLARATION)

/* A variable's value where it follows from a group and the agreement alone. A function fills in its text. */
struct group_value {
	const struct group *group;
	const struct agreement *agreement;
	const char *name;
	char text[2048];
};

/* An empty text is alike in none. */
void mark_unless_alike_in_all_groups(const struct export_inputs *inputs, struct variables *variables,
				     const char *name, void (*fill)(struct group_value *));

/* Marks a list of devices as this node's own, unless the policy names the very same ports for every node. */
void mark_device_list(const struct export_inputs *inputs, struct variables *variables, const char *name);

/* The first job port whose probe gave no answer. The job then runs, and its job-wide values must be the others'. */
const struct port_facts *first_unanswered_port(const struct export_inputs *inputs);
bool has_unanswered_port(const struct export_inputs *inputs);
