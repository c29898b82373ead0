/* What GPUDirect RDMA depends on. Read only for a group with `gpudirect`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_GPUS = 32, MOST_PCI_LEVELS = 32 };

/* Where a function sits in the PCI tree. Bit N of a mask stands for part N of the path. */
struct pci_place {
	char path[240]; /* "pci0000:00/ROOT_PORT/.../FUNCTION"; empty if not known */
	int numa_node;
	bool iommu_translates;
	uint32_t acs_redirects, acs_unread;
};

struct gpu {
	char pci[32];
	bool is_nvidia;
	bool is_on_grace; /* it reaches memory and cards through the processor, over C2C */
	struct pci_place place;
};

struct gpu_facts {
	struct gpu items[MOST_GPUS];
	size_t count;
	bool is_guest;
	bool has_peer_memory;
	bool nvidia_is_proprietary; /* only the open kernel module exports dma-bufs */
};

/* Whether a card's driver and libibverbs register a dma-buf. */
enum dmabuf_support { DMABUF_NOT_ASKED, DMABUF_UNKNOWN, DMABUF_NO, DMABUF_YES };
