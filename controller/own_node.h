/* Slurm's name for this host, which need not be its host name. */
#pragma once

#include "util/error.h"

/*
 * The name under which slurmd has run our prolog since boot, or else the one that slurm.conf gives this host.
 * Otherwise false, with the short host name. It asks neither the controller nor DNS, and has a deadline.
 */
bool own_node_name(char *name, size_t size);

/* False only if Slurm has that name for another machine. Asks the controller unless the name is plainly ours. */
bool node_is_this_machine(const char *node, struct error *error);
