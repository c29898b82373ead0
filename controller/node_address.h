/* Where Slurm reaches a node: its NodeAddr. Both may block or end the process, so use a child. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Asks nobody. False for a dynamic node, and out of date where the address was set later, as in a cloud. */
bool node_address_in_config(const char *node, char *address, size_t size);

/* Under rl_enable, slurmctld answers any user but root only a few times a second, for all nodes together. */
bool node_address_from_controller(const char *node, char *address, size_t size);
