/*
 * A device's child that has answered may stay, with the device open, for a test that follows the quick check. That
 * spares a second process, which would load every verbs provider and open the device again.
 *
 * It holds no lock meanwhile, and serves once. Whoever finds none starts a child of their own.
 */
#pragma once

#include "policy/facts.h"
#include "util/child.h"

struct ibv_context;

struct standbys {
	/* Runs in the child. CHILD_EXTRA_FD brings its order, or ends if there is none. */
	void (*serve)(struct ibv_context *context, int out);

	struct standby {
		char device[sizeof(((struct device_facts *)0)->name)];
		struct child child;
		int line;
	} * items;
	size_t count;
};

/* Takes the child and the line, which is our end of its CHILD_EXTRA_FD. */
void standbys_add(struct standbys *standbys, const char *device, const struct child *child, int line);

/* Sends that device's child its order. If true, the child and the line are the caller's. `standbys` may be NULL. */
bool standbys_hand_over(struct standbys *standbys, const char *device, const void *order, size_t size,
			struct child *child, int *line);

/* Ends those that are left. `standbys` may be NULL. */
void standbys_dismiss(struct standbys *standbys);
