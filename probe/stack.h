/* The software under the ports: only what the rules ask about is read. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

void stack_read(struct sysfs *sysfs, const struct stack_rules *rules, struct stack_facts *stack);

/* Whether the system's Open MPI is configured with a filter that btl_openib_if_include would clash with. */
bool stack_openib_is_filtered(struct sysfs *sysfs);
