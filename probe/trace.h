/* Notes what a check reads of the node, in this process and in its children, so that a shortcut can rest on it. */
#pragma once

#include "probe/sysfs.h"
#include "util/shortcut/file.h"

/* Before the first child. Without it nothing is noted. */
void trace_begin(void);
void trace_end(void);

bool trace_is_on(void);

/* Keeps errno. */
void trace_note(const struct sysfs *sysfs, const struct shortcut_item *read);

/* Writes each read once, with the ports of each device in a lane. False if any was lost. `sysroot` may be NULL. */
bool trace_write(FILE *stream, const char *sysroot);
