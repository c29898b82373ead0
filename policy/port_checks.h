/* One port against the rule that owns it. */
#pragma once

#include "policy/policy.h"

/* Adds findings with their default severities. A port that is not active gets that finding alone. */
void port_check(const struct port_rule *rule, const struct port_facts *port, struct findings *findings);

/* Adds nothing where the rule is empty. */
void version_check(enum code code, const char *port, const char *fact, const struct texts *rule,
		   const char *version, bool major_is_family, struct findings *findings);
