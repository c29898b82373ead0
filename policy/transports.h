/* The names that UCX_TLS takes (ucp_tl_aliases in UCX's ucp_context.c), and which of them cross the network. */
#pragma once

#include "policy/version.h"

struct transport {
	const char *name;
	unsigned network; /* a bit for each network transport that it stands for; 0 if it stays on the node */
};

extern const struct transport transport_table[];
extern const size_t transport_count;

const struct transport *transport_find(const char *name);
unsigned transports_network(const struct texts *names);

/* A value for UCX_TLS: the names, with the network transports narrowed to `shared`. */
void transports_narrow(const struct texts *names, unsigned shared, char *buffer, size_t size);

enum { GPU_CUDA, GPU_ROCM, GPU_ZE, GPU_GAUDI, GPU_KIND_COUNT };

extern const struct gpu_transport {
	const char *module; /* the kernel's driver */
	const char *names;  /* of which a list needs one for UCX to know that GPU's memory */
	const char *if_hidden;
} gpu_transports[GPU_KIND_COUNT];

/* A bit for each kind of GPU that these kernel modules speak of. */
unsigned gpus_of_modules(const struct texts *modules);

/* Why this value for UCX_TLS does not do for such GPUs, or NULL. */
const char *transports_hide_gpu(const char *list, unsigned gpus);
