/* What the results of the probes mean. */
#pragma once

#include "policy/policy.h"

/* The kinds of one scope. `results` are those of `port`, or of the node if that is NULL. */
void probes_check(enum probe_scope scope, const struct probe_result *results, const struct port_facts *port,
		  struct findings *findings);

/* What a child that did not finish means; `port` may be NULL. */
void attempt_check(const struct probe_result *attempt, const char *port, struct findings *findings);

void dat_conf_check(const struct dapl_facts *dapl, struct findings *findings);

/* The least locked memory with which a job is not warned: what the full check itself registers. */
int64_t memlock_least_bytes(const struct checks *checks);
