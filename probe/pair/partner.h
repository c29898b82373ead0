/* A lane's line to the lane at the other end: a packet socket, whose far side the node's agent relays. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { PARTNER_MOST_BYTES = 8192 };

bool partner_tell(int line, const void *message, size_t size);

/* Waits for a message. Returns its size, or 0 if the partner has left. */
size_t partner_hear(int line, void *message, size_t size);
bool partner_has_spoken(int line);

/* Both ends send a message of one size and wait for the other's, which also keeps them in step. */
bool partner_swap(int line, const void *mine, void *theirs, size_t size);
