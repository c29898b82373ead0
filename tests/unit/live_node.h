/* Whole quick checks of a node with one port, mlx5_0:1, that stands on the doubles. */
#pragma once

#include "check/quick.h"

struct checked {
	const char *findings, *message; /* as findings_text has them; the worst one's */
	const char *settings;		/* " NAME=VALUE NAME=VALUE " */
	struct probe_result ucx;
	struct dapl_facts dapl;
};

void live_node_start(void);

/* What the prolog of a job on cn1 asks. */
struct quick_request live_node_request(void);

/* Writes the policy: cn1's group with these keys, and old1's with a smaller MTU. */
void live_node_policy(const char *group_keys);
struct checked live_node_check(struct quick_request request);

/* The path of a library that tests.mk has built. */
const char *double_path(const char *name);

/* What the doubles have written to the scratch file "log" since the last call, with "; " between lines. */
const char *take_log(void);
