/* Whether root may load a middleware. The libraries that it stands on are the system's. These calls can block. */
#pragma once

#include "policy/variables.h"
#include "util/trust.h"

/* A policy's `env` can lead the loader, libibverbs and UCX to more files. */
bool variables_are_trusted(const struct variables *variables, struct distrust *why);

/* `folder` is NULL for the system's build. `variables` are those that it will run with. */
bool ucx_is_trusted(const char *folder, const struct variables *variables, struct distrust *why);
