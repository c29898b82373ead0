/* Sorts the selected nodes by the switches that their rails end in, so that each node has one place on the map. */
#pragma once

#include "admin/report/report.h"

struct map_place {
	const struct report_node *node;
	const char *key, *title;
};

struct map_group {
	const char *title; /* "leaf07, leaf08"; empty for the nodes that know no switch */
	const struct map_place *places;
	size_t count;
};

/* In order of their titles, and the one without last. All of it lies in the arena. */
const struct map_group *map_groups_find(const struct report *report, struct arena *arena, size_t *count);
