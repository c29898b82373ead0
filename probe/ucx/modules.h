#pragma once

#include <stdbool.h>

/* Whether the system has a UCX, but not its verbs module, which RPMs put in a package of its own, ucx-ib. */
bool ucx_lacks_verbs_module(void);
