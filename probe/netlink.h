/* Questions to the kernel's routing netlink, through libnl. An answer can wait for the network's lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The payload of a message or of an attribute. `bytes` is NULL for one that is absent. */
struct netlink_data {
	const void *bytes;
	size_t size;
};

struct netlink_question {
	int type, flags;
	struct netlink_data header;
	struct netlink_attribute {
		int type;
		struct netlink_data data;
	} attributes[3]; /* those that have bytes */

	/* For each message of the answer, which starts with a header like the question's. */
	void (*take)(void *context, const void *header, struct netlink_data attributes);
	void *context;
};

/* False if the kernel refuses, or there is no libnl. */
bool netlink_ask(const struct netlink_question *question);

/* Within `take`: the first attribute of this type among `*attributes`, which then holds those after it. */
struct netlink_data netlink_next(struct netlink_data *attributes, int type);
struct netlink_data netlink_find(struct netlink_data attributes, int type);

/* False unless it has that many bytes. */
bool netlink_copy(struct netlink_data data, void *value, size_t size);
