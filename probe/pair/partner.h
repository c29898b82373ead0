/* A rail test's line to its other end: a packet socket, whose far side the node's agent relays. */
#pragma once

#include "util/fields.h"

enum { PARTNER_MOST_BYTES = 8192 };

/*
 * To the agent, which echoes it when no other rail is being timed. No message between partners has this size, and
 * none may be due meanwhile.
 */
#define PARTNER_QUIET "?q"

bool partner_send(int line, const void *message, size_t size);

/* Waits for a message. Returns its size, or 0 if the partner has left. */
size_t partner_receive(int line, void *message, size_t size);

/* The same for a structure. False also if it is malformed. */
bool partner_send_fields(int line, const struct field *fields, const void *mine);
bool partner_receive_fields(int line, const struct field *fields, void *theirs);

/* Both ends send one and wait for the other's, which keeps them in step. */
bool partner_swap_fields(int line, const struct field *fields, const void *mine, void *theirs);
