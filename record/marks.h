/* What a node has done in Slurm and must look at again: an empty file for each, which only root can list. */
#pragma once

#include "record/state.h"

struct marks {
	char folder[PATH_MAX];
};

/* PARENT/NODE.KIND */
struct marks marks_in(const char *parent, const char *node, const char *kind);

/* Its age starts anew. */
bool marks_add(const struct marks *marks, const char *name);
void marks_remove(const struct marks *marks, const char *name);

typedef void mark_visitor(void *context, const char *name, int64_t age_s);

/* `visit` may be NULL. Returns how many there are. */
size_t marks_visit(const struct marks *marks, mark_visitor *visit, void *context);
