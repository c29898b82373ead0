/* Values that load, but that no hardware we know of can meet. They are warnings, as newer hardware may. */
#pragma once

#include "admin/policy/problems.h"

void plausible_check(const struct policy *policy, struct problems *problems);
