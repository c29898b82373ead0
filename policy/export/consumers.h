/* One function for each value of the policy's `export`, and what they share. */
#pragma once

#include "policy/export.h"

typedef void export_function(const struct export_inputs *inputs, struct variables *variables);

export_function export_ucx, export_openmpi, export_dapl, export_libfabric, export_nccl;

/* Writes a value that follows from a group and the agreement alone. */
typedef void group_value(const struct group *group, const struct agreement *agreement, const char *name,
			 char *buffer, size_t size);

bool is_alike_in_all_groups(const struct export_inputs *inputs, group_value *value, const char *name);

/* Marks a list of devices as this node's own, unless the policy names the very same ports for every node. */
void mark_device_list(const struct export_inputs *inputs, struct variables *variables, const char *name);

/* Whether a job port's probe gave no answer. The job then runs, and its job-wide values must be the others'. */
bool is_unanswered(const struct export_inputs *inputs, size_t index);
bool has_unanswered_port(const struct export_inputs *inputs);
