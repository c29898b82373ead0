/* Whether the parts of the RDMA stack belong together. In doubt they do: many odd mixtures work. */
#pragma once

#include "policy/policy.h"

void stack_parts_check(const struct stack_parts *parts, struct findings *findings);
