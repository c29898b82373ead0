/*
 * Walks a YAML tree along tables of keys, and words what is wrong as "FILE:LINE: key.path: problem".
 * Keys and choices ignore letter case. Aliases and merge keys (<<) are followed, within a budget.
 *
 * The first problem is the one reported. From then on every text is empty and every list and mapping has no items,
 * so a read function need not test each step. What it leaves behind is thrown away.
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
	const struct key *key; /* the one whose read function was called last */
	bool failed;
	size_t spent;  /* see reader_spend */
	uint64_t hash; /* see reader_hash */
};

/* Fills `out`, and gives reader_hash what it has changed. */
typedef void read_function(struct reader *reader, yaml_node_t *node, void *out);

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

void reader_fail(struct reader *reader, const yaml_node_t *node, const char *format, ...) PRINTF_LIKE(3);

/* Counts memory that the file's size does not show against the budget. False once the reader has failed. */
bool reader_spend(struct reader *reader, const yaml_node_t *node, size_t bytes);

/*
 * Adds a value at the current path to the policy's hash. The order of the calls does not count: where order has a
 * meaning, the path or the number must hold it. A value that only repeats a default is left out, so that a release
 * with more keys or codes gives a file the same hash.
 */
void reader_hash(struct reader *reader, const char *text, uint64_t number);
void reader_hash_any_case(struct reader *reader, const char *text, uint64_t number);

bool node_is_null(const yaml_node_t *node);

/* A single value that isn't empty, trimmed, in the arena. */
char *reader_text(struct reader *reader, yaml_node_t *node);

/* The same, without control characters. */
char *reader_line(struct reader *reader, yaml_node_t *node);

/* The place of a value in a list of names that ends with NULL; 0 on failure. */
int reader_choose(struct reader *reader, yaml_node_t *node, const char *const *names);

/* The items of a list, in the arena. A lone value is a list of one. */
yaml_node_t **reader_items(struct reader *reader, yaml_node_t *node, size_t *count);
yaml_node_t **reader_bounded_items(struct reader *reader, yaml_node_t *node, size_t most, size_t *count);

struct entry {
	const char *name;
	yaml_node_t *key, *value;
};

/* The entries of a mapping, merged ones included, in the arena. */
struct entry *reader_entries(struct reader *reader, yaml_node_t *node, size_t *count);

/* Extends the path that errors name, and returns the mark that reader_leave goes back to. */
size_t reader_enter(struct reader *reader, const char *name);
void reader_leave(struct reader *reader, size_t mark);

void reader_mapping(struct reader *reader, yaml_node_t *node, const struct key *keys, void *out);
