/* The cables' ends in a capture. */
#pragma once

#include "admin/capture/addresses.h"
#include "admin/capture/tree.h"
#include "policy/stand_ins.h"

/* Adds what this node has stored, if anything. */
void tree_add_cables(struct tree *tree, const char *node, int64_t allowed_ms);

/* The stand-ins that the rest of the capture has got. */
struct stand_ins {
	struct addresses *addresses;
	struct numbering *words, *interfaces;
};

/* Switches, their ports and serial numbers become numbers, and equal ones stay equal. */
void cables_write_anonymized(const struct stand_ins *stand_ins, const char *text, FILE *out);
