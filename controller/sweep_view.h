/* The nodes and partitions, as a sweep needs them. */
#pragma once

#include "policy/sweep.h"

/* One load of each, in a child with a deadline. Free the view either way. */
bool sweep_view_ask(struct sweep_view *view, struct error *error);
