/* Finds the GPUs, and their place and the job ports' in the PCI tree. It reads sysfs, and starts no GPU. */
#pragma once

#include <stdio.h>

#include "policy/policy.h"
#include "probe/sysfs.h"

#define PCI_DRIVERS_PATH "sys/bus/pci/drivers"
#define GPU_DRIVERS "nvidia|amdgpu"

/* Lists the processor's features. Unlike /proc/cpuinfo, it wakes no core. */
#define CPU_FEATURES_FILE "sys/devices/system/cpu/modalias"
#define CPU_FEATURE_HYPERVISOR ",009F"

/* Fills facts->gpus and each job port's place. The ports must have been surveyed. */
void gpus_read(struct sysfs *sysfs, const struct group *group, struct node_facts *facts);

bool gpus_have_peer_memory(struct sysfs *sysfs);

/* The ACS control word in a function's configuration space: 0 without ACS, NOT_KNOWN if that part is withheld. */
int acs_control(FILE *config);
