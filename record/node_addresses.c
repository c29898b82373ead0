#include "record/node_addresses.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/hash.h"
#include "util/log.h"

enum { NODE_ADDRESSES_FORMAT = 1, SLOTS = 16384 };

struct slot {
	uint64_t seal; /* fails for another node or format, and for a slot that is being written */
	struct node_address address;
};

static uint64_t hash_of(const char *node)
{
	return hash_term(hash_add(HASH_START, node, strlen(node)), NODE_ADDRESSES_FORMAT);
}

static uint64_t seal_of(const char *node, const struct slot *slot)
{
	return hash_add(hash_of(node), &slot->address, sizeof(slot->address));
}

static off_t offset_of(const char *node)
{
	return (off_t)((hash_of(node) >> 32) % SLOTS * sizeof(struct slot));
}

static int open_table(const struct state *state, int flags)
{
	char path[PATH_MAX];

	state_path(state, "peers", "addresses", path);
	return open(path, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
}

bool node_address_load(const struct state *state, const char *node, struct node_address *address)
{
	int fd = state->access == STATE_NONE ? -1 : open_table(state, O_RDONLY);
	struct slot slot;

	if (fd < 0)
		return false;

	bool is_known = pread(fd, &slot, sizeof(slot), offset_of(node)) == sizeof(slot) &&
			slot.seal == seal_of(node, &slot) && slot.address.count <= MOST_ADDRESSES;

	close(fd);
	if (is_known)
		*address = slot.address;
	return is_known;
}

void node_address_store(const struct state *state, const char *node, const struct node_address *address)
{
	int fd = state->access == STATE_WRITE ? open_table(state, O_WRONLY | O_CREAT) : -1;
	struct slot slot;

	if (fd < 0)
		return;
	memcpy(&slot.address, address, sizeof(*address));
	slot.seal = seal_of(node, &slot);
	if (pwrite(fd, &slot, sizeof(slot), offset_of(node)) != sizeof(slot))
		log_error("the address of %s could not be kept", node);
	close(fd);
}
