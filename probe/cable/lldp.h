/* The neighbours that lldpd has stored. We never wait for a frame, and send none. */
#pragma once

#include <json-c/json.h>

#include "policy/cable.h"
#include "util/error.h"

enum { LLDP_MOST_BYTES = 4 << 20 };

/*
 * Runs lldpcli in a child, from the first of the paths that exists; NULL ends them. The caller puts the object.
 * NULL on failure, and with an empty error if lldpd is not installed or not started.
 */
json_object *lldp_ask(const char *const *paths, int64_t deadline_ms, struct error *error);

/* The output of `lldpcli -f json0 show neighbors`, which is any neighbour's to fill. NULL if it is not that. */
json_object *lldp_parse(const char *text);

/*
 * The switch on the first of these interfaces, between commas, that has one. Of several neighbours on one
 * interface, it is the only one that says it is a bridge or a router.
 */
bool lldp_find_switch(json_object *neighbours, const char *interfaces, struct cable *told);
