/* Nodes' names, each once, in lower case. Starts as {0}. */
#pragma once

struct name_set {
	void *root;
};

/* The set's own copy of a name that is new to it; otherwise NULL. */
const char *name_set_add(struct name_set *set, const char *name);
void name_set_free(struct name_set *set);
