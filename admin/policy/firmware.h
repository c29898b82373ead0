#pragma once

#include "admin/policy/fleet.h"

/* The `firmware` key of a kind's rule: for each board, the version that most of its cards have. */
void firmware_describe(const struct fleet *fleet, size_t kind, struct draft *draft);
