/*
 * Where a node keeps its cables' ends. The copy among its state serves every check. The file beside the records
 * outlasts a reboot, is mirrored with them, and is what a capture holds. See docs/reference/switches.md.
 */
#pragma once

#include "policy/known_cables.h"
#include "record/state.h"

#define CABLES_SUBJECT "cables"
#define CABLES_KIND "json"

/* In the root of a capture. */
#define CABLES_CAPTURE_FILE "fabric-check-cables"

/* Empty where there is none. */
void cables_load_copy(const struct state *state, struct known_cables *known);
void cables_store_copy(const struct state *state, const struct known_cables *known);

/* The caller frees the text. */
char *cables_to_text(const struct known_cables *known);

/* False, and empty, for text of another format. */
bool cables_from_text(const char *text, struct known_cables *known);

/* The rest can block. With a `sysroot`, it is that capture's file. False if there is none that can be used. */
bool cables_read_file(const char *node, const char *sysroot, struct known_cables *known);

/* Writes nothing if the file says that already. */
bool cables_write_file(const char *node, const struct known_cables *known, struct error *error);
