/* Rules that the loader accepts and this version can't judge. Each is a finding, so that none passes silently. */
#pragma once

#include "policy/policy.h"

void unenforced_report(const struct group *group, struct findings *findings);
