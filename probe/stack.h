/* The software under the ports: only what the rules ask about is read. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

void stack_read(struct sysfs *sysfs, const struct stack_rules *rules, struct stack_facts *stack);
