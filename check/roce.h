#pragma once

#include "check/collect.h"

/* Fills each port's `roce`, once its link is known. A node with one rail and no rule on QoS starts no child. */
void roce_collect(const struct collection *collection, struct node_facts *facts);
