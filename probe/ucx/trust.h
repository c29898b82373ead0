/* Whether root may load a build of UCX. The libraries that it stands on are the system's, and are not looked at. */
#pragma once

#include "policy/variables.h"
#include "util/trust.h"

/* `folder` is NULL for the system's build. `variables` are those that it will run with. It can block. */
bool ucx_is_trusted(const char *folder, const struct variables *variables, struct distrust *why);
