/* The software under the ports: only what the rules ask about is read. */
#pragma once

#include "policy/policy.h"
#include "probe/sysfs.h"

void stack_read(struct sysfs *sysfs, const struct stack_rules *rules, struct stack_facts *stack);

/* For the records: those that no rule asked about, too. */
void stack_read_versions(struct sysfs *sysfs, struct stack_facts *stack);

/* The version that ofed_info gives. With `only_mellanox`, false for another OFED than MLNX_OFED or DOCA-OFED. */
bool stack_read_installed_ofed(struct sysfs *sysfs, bool only_mellanox, char *version, size_t size);

/* True for a loaded module from OFED. The kernel's own is "none"; otherwise `version` stays as it is. */
bool stack_read_module_ofed(struct sysfs *sysfs, const char *module, char *version, size_t size);

/* Whether the system's Open MPI is configured with a filter that btl_openib_if_include would clash with. */
bool stack_openib_is_filtered(struct sysfs *sysfs);
