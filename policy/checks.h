/* Facts against single rules. Each adds findings with their default severities. */
#pragma once

#include "policy/policy.h"

/* A port that is not active gets that finding alone. */
void port_check(const struct port_rule *rule, const struct port_facts *port, struct findings *findings);

void stack_check(const struct stack_rules *rules, const struct stack_facts *stack, struct findings *findings);

/* Adds nothing where the rule is empty. */
void version_check(enum code code, const char *port, const char *fact, const struct texts *rule,
		   const char *version, bool major_is_family, struct findings *findings);

/* The probes of one scope. `results` are those of `port`, or of the node if that is NULL. */
void probes_check(enum probe_scope scope, const struct probe_result *results, const struct port_facts *port,
		  struct findings *findings);

/* What a child that did not finish means; `port` may be NULL. */
void attempt_check(const struct probe_result *attempt, const char *port, struct findings *findings);

void dat_conf_check(const struct dapl_facts *dapl, struct findings *findings);

/* The least locked memory with which a job is not warned: what the full check itself registers. */
int64_t memlock_least_bytes(const struct checks *checks);
