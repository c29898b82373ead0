/* Which rule owns a port. */
#pragma once

#include "policy/policy.h"

enum match_answer { MATCH_NO, MATCH_YES, MATCH_CANNOT_TELL };

bool glob_matches(const char *glob, const char *text);
enum match_answer match_port(const struct match *match, const struct port_facts *port);

/* The first rule that matches, or NULL. */
const struct port_rule *match_owner(const struct group *group, const struct port_facts *port);

/* Whether the port may be a management function, which its rule would then not own. */
bool match_is_in_doubt(const struct port_rule *rule, const struct port_facts *port);

/* Whether some link layer would put the port under a rule that judges it. */
bool match_may_judge(const struct group *group, const struct port_facts *port);

/* Whether a rule gives this device's name or address: the only way to a virtual or management function. */
bool match_names_device(const struct group *group, const struct device_facts *device);

/* "2 Ethernet ports with driver mlx5" */
void match_describe(const struct match *match, size_t count, char *buffer, size_t size);
