/*
 * Which RDMA ports carry a file system. The answer is a text of lines like "mlx5_0:1 nfs rdma". A capture holds
 * that text, and so neither servers nor paths.
 */
#pragma once

#include <stdio.h>

#include "probe/sysfs.h"
#include "util/memory.h"

#define MOUNTS_FILE "fabric-check-mounts"

/* Stands for the port of a file system that may use RDMA, where nothing tells which. */
#define UNKNOWN_PORT "unknown"

/* It touches no mount point, but can block in a driver. */
void mounts_write(struct sysfs *sysfs, FILE *out);

/* The same in a child. `sysroot` is NULL for this node. NULL if that gave no answer. */
const char *mounts_find(const char *sysroot, struct arena *arena);

struct mounted {
	char names[48]; /* "nfs, lustre"; empty if there is none */
	bool uses_rdma;
};

struct mounted mounts_over(const char *mounts, const char *port);
