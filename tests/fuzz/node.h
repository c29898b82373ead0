#pragma once

#include "policy/policy.h"

/* Takes the node in ./tree from its facts to its settings and its drain reason, and checks each. */
void node_check(const struct policy *policy, const struct group *group);

/* It can go into a log, and into a drain reason that we know again as ours. */
void finding_check(const struct finding *finding);
