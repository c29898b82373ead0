/* Slurm's name for this host, which need not be its host name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * The name under which slurmd has run our prolog since boot, or else the one that slurm.conf gives this host.
 * Otherwise false, with the short host name. It asks neither the controller nor DNS, and has a deadline.
 */
bool own_node_name(char *name, size_t size);
