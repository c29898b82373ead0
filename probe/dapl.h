/* DAPL's registry on disk, and its entries opened through libdat. Providers start threads, so use a child. */
#pragma once

#include "policy/dat_conf.h"
#include "probe/sysfs.h"

/* Reads `own_path` if it is given, or else the node's registry. Notes its path and what in it is stale. */
void dapl_read_registry(struct sysfs *sysfs, const char *own_path, struct dat_conf *conf, struct dapl_facts *facts);

/* libdat reads its registry once, as it loads: give it these lines. */
struct libdat {
	uint32_t (*open)(const char *name, int queue_length, void **events, void **adapter, uint32_t major,
			 uint32_t minor, int thread_safe);
	uint32_t (*close)(void *adapter, int flags);
	uint32_t (*explain)(uint32_t status, const char **major, const char **minor);
};

struct probe_result dapl_load(struct libdat *libdat, const struct dat_entry *const *entries, size_t count);
struct probe_result dapl_open(const struct libdat *libdat, const struct dat_entry *entry);
