/*
 * A loaded UCX. Loading it installs signal handlers and patches libc for good, so only a process of its own may
 * do that, and nothing is ever released. UCX takes its settings from the environment.
 */
#pragma once

#include "policy/facts.h"
#include "probe/ucx/api.h"
#include "util/error.h"
#include "util/libraries.h"

struct ucx {
	struct ucx_api api;
	void *context;
	void *workers[2];
	size_t worker_count;
};

bool ucx_load(struct ucx *ucx, const char *library, struct error *error);
bool ucx_start(struct ucx *ucx, size_t worker_count, struct error *error);

/* Without shared memory, which would otherwise carry everything within a node. */
bool ucx_network_address(struct ucx *ucx, void *worker, void **address, size_t *size, struct error *error);

/* Fails unless the endpoint has a lane on `port`. Inconclusive if we find no lane at all in what UCX prints. */
enum probe_outcome ucx_connect(struct ucx *ucx, void *worker, const void *address, const char *port,
			       void **endpoint, struct error *error);

struct ucx_exchange {
	void *endpoint, *receiver; /* sends on the one, receives on the other, a worker */
	const void *out;
	void *in;
	size_t bytes;
	int64_t timeout_ms;
};

bool ucx_exchange(struct ucx *ucx, const struct ucx_exchange *exchange, struct error *error);
