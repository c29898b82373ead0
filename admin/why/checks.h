#pragma once

#include "policy/why/nodes.h"
#include "record/journal.h"

/* A record as policy/why/ takes it. Its lists lie in the arena, and its texts in the record. */
struct node_check check_from_record(const struct record *record, struct arena *arena);

/* The same, all in the arena. */
struct node_check check_copied_from_record(const struct record *record, struct arena *arena);
