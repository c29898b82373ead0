/* What is wrong with a policy that loads, as far as its text shows. */
#pragma once

#include "policy/policy.h"

struct problem {
	bool is_error; /* as it stands, the policy fails healthy nodes or does not load */
	const char *code;
	size_t line; /* 0 where none is known */
	char message[512];
};

struct problems {
	struct problem *items;
	size_t count;
};

void problems_add(struct problems *problems, bool is_error, const char *code, size_t line, const char *format, ...)
	PRINTF_LIKE(5);

/* Whether a node fails if the rule matches nothing. */
bool rule_needs_a_port(const struct port_rule *rule);

/* False if the policy does not load, which is then the only problem. */
bool problems_find(const char *path, struct problems *problems);
