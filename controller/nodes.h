/* Nodes' states at the controller. */
#pragma once

#include <slurm/slurm.h>

#include "policy/slurm_node.h"

/* These may block or end the process, and need slurm_init: use a child. */

/* The one place that reads Slurm's bits. */
struct slurm_node node_from_slurm(const node_info_t *info);

/* NULL on failure. The caller frees them with Slurm's functions. */
node_info_msg_t *node_load_info(const char *name);
partition_info_msg_t *partitions_load(void);

/* One node, or with NULL all that are not merely defined. `partition` may be NULL. Sets errno on failure. */
struct slurm_nodes nodes_load(const char *only, const char *partition);

bool node_drain(const char *name, const char *reason);
bool node_undrain(const struct slurm_node *seen);

/* These run in a child of their own, with a deadline. */

/* As nodes_load, in strcmp's order. The caller frees the items. */
bool nodes_ask(const char *only, const char *partition, struct slurm_nodes *nodes, struct error *error);

/* Only if the node still has just that drain of ours. */
bool node_lift_drain(const struct slurm_node *seen);
