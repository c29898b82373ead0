/*
 * Moves verified bytes between two queue pairs on one port. That tests the library, the driver, the firmware and
 * PCIe, but never the cable. Any call here can block for ever, so use a child.
 */
#pragma once

#include <pthread.h>

#include "policy/facts.h"

struct loopback_plan {
	size_t max_message_bytes;
	int64_t timeout_ms; /* for each completion */
};

/* Starts as {0}, and opens the device once for all its ports, which may run in threads. */
struct loopback_device {
	struct ibv_context *context;
	pthread_mutex_t opening;
};

/* A transfer has failed only if it failed twice, on fresh queue pairs. */
struct probe_result loopback_run(struct loopback_device *device, const struct loopback_plan *plan,
				 const struct port_facts *port);
void loopback_close(struct loopback_device *device);
