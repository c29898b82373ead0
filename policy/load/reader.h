/*
 * Walks a YAML tree along tables of keys, and words what is wrong as "FILE:LINE: key.path: problem".
 * Keys and choices ignore letter case. Aliases and merge keys (<<) are followed, within a budget.
 */
#pragma once

#include <yaml.h>

#include "policy/version.h"
#include "util/memory.h"

struct reader {
	const char *file;
	yaml_document_t *document;
	struct arena *arena;
	struct error *error;
	char path[256];
	size_t spent; /* see reader_spend */
};

struct key;

typedef bool read_function(struct reader *reader, yaml_node_t *node, const struct key *key, void *out);

/* A table of these ends with one that has no name. Keys are read in the table's order, not the file's. */
struct key {
	const char *name;
	read_function *read;
	size_t offset;
	bool required;
	int64_t least, most;	    /* for numbers */
	const char *const *choices; /* for read_choice and read_choices */
	const struct key *keys;	    /* for read_section */
};

void reader_describe(struct reader *reader, const yaml_node_t *node, const char *format, ...) PRINTF_LIKE(3);
#define reader_fail(reader, node, ...) (reader_describe(reader, node, __VA_ARGS__), error_failed())

/* Charges for memory that the file's size does not show. False, with the error set, past the budget. */
bool reader_spend(struct reader *reader, const yaml_node_t *node, size_t bytes);

bool node_is_null(const yaml_node_t *node);

/* A single value that isn't empty, trimmed, in the arena; or NULL with the error set. */
char *reader_text(struct reader *reader, yaml_node_t *node);

/* The place of a value in a list of names that ends with NULL; or -1 with the error set. */
int reader_choose(struct reader *reader, yaml_node_t *node, const char *const *names);

/* The items of a list, in the arena. A lone value is a list of one. NULL with the error set. */
yaml_node_t **reader_items(struct reader *reader, yaml_node_t *node, size_t *count);
yaml_node_t **reader_bounded_items(struct reader *reader, yaml_node_t *node, size_t most, size_t *count);

struct entry {
	const char *name;
	yaml_node_t *key, *value;
};

/* The entries of a mapping, merged ones included, in the arena. NULL with the error set. */
struct entry *reader_entries(struct reader *reader, yaml_node_t *node, size_t *count);

/* Extend the path that errors name, and return the mark that reader_leave goes back to. */
size_t reader_enter(struct reader *reader, const char *name);
size_t reader_enter_item(struct reader *reader, size_t index);
void reader_leave(struct reader *reader, size_t mark);

bool reader_mapping(struct reader *reader, yaml_node_t *node, const struct key *keys, void *out);
