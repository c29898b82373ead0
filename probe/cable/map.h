/* The site's own map of cables: a CSV file, of which a node keeps only its own rows. See docs/cables.md. */
#pragma once

#include "policy/known_cables.h"
#include "util/error.h"

enum { MAP_MOST_BYTES = 64 << 20, MAP_MOST_ROWS_OF_NODE = 128 };

/* Flat, so that a child can send it. */
struct cable_map {
	struct error error; /* if there is one, the rest is void */
	size_t count;
	struct map_row {
		char port[80]; /* in lower case; empty for every port */
		size_t line;
		struct cable told;
	} rows[MAP_MOST_ROWS_OF_NODE];
};

/* `title` is for messages. */
bool cable_map_parse(const char *title, const char *text, size_t size, const char *node, struct cable_map *map);

/* In a child, as the file may lie on a file system that hangs. For root, only a file that root can trust. */
bool cable_map_load(const char *path, const char *node, int64_t allowed_ms, struct cable_map *map);

/* The row that names the port most exactly: as device:number, by its interface, by its device, or not at all. */
const struct cable *cable_map_find(const struct cable_map *map, const struct known_cable *known);
