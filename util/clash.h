/*
 * When a setting of ours must give way to somebody else's. The prolog knows the node but not the user's
 * environment, and the plugin the reverse, so this is a line of text: conditions between commas, of which any
 * counts.
 *
 *   NAME        it is set
 *   NAME<A B    it is a list, and no item fits any of these globs
 *   NAME>A B    it is set to anything but a list of these
 *   NAME^A B    it is a negated list, and each of these globs fits an item
 *   ~/FILE      the lookup finds such a file
 */
#pragma once

#include <stdbool.h>

enum { CLASH_NAME_BYTES = 128, CLASH_MOST_BYTES = 8192 };

/* The value that somebody else has given `name`, or NULL. It need only last until the next call. */
typedef const char *clash_lookup(const void *context, const char *name);

/* If a condition holds, leaves the name that it is about in `name`. */
bool clash_find(const char *conditions, clash_lookup *lookup, const void *context, char name[CLASH_NAME_BYTES]);
