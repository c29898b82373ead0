#include "policy/load/reader.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "policy/load/document.h"
#include "util/hash.h"

enum { MOST_ENTRIES = 256, MOST_MERGE_DEPTH = 8, BUDGET_MIB = 32, NODE_COST_BYTES = 32 };

void reader_fail(struct reader *reader, const yaml_node_t *node, const char *format, ...)
{
	char problem[sizeof(reader->error->text)];
	va_list values;

	if (reader->failed)
		return;
	reader->failed = true;
	va_start(values, format);
	vsnprintf(problem, sizeof(problem), format, values);
	va_end(values);
	error_set(reader->error, "%s:%zu: %s%s%s", reader->file, node->start_mark.line + 1, reader->path,
		  reader->path[0] ? ": " : "", problem);
}

bool reader_spend(struct reader *reader, const yaml_node_t *node, size_t bytes)
{
	reader->spent += NODE_COST_BYTES + bytes;
	if (reader->spent > BUDGET_MIB << 20)
		reader_fail(reader, node,
			    "with its aliases and host lists written out, the policy passes the limit of %d MiB",
			    BUDGET_MIB);
	return !reader->failed;
}

static uint64_t hash_in_lower_case(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = hash_add(hash, &(char){(char)tolower((unsigned char)*text)}, 1);
	return hash;
}

void reader_hash(struct reader *reader, const char *text, uint64_t number)
{
	uint64_t place = hash_term(hash_in_lower_case(HASH_START, reader->path), 0);

	reader->hash += hash_term(hash_add(place, text, strlen(text)), number);
}

void reader_hash_any_case(struct reader *reader, const char *text, uint64_t number)
{
	reader_hash(reader, "", hash_term(hash_in_lower_case(HASH_START, text), number));
}

static const char *scalar(const yaml_node_t *node)
{
	return (const char *)node->data.scalar.value;
}

bool node_is_null(const yaml_node_t *node)
{
	return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	       node->tag[0] != '!' &&
	       (!scalar(node)[0] || text_equal(scalar(node), "~") || strcasecmp(scalar(node), "null") == 0);
}

/* What a word processor or a web page makes of quotes and spaces. A glob with one would match no port. */
static bool has_typography(const char *text)
{
	return strstr(text, "\u2018") || strstr(text, "\u2019") || strstr(text, "\u201c") ||
	       strstr(text, "\u201d") || strstr(text, "\u200b") || strstr(text, "\u2013");
}

/* NULL if the node is a text. */
static const char *why_no_text(const yaml_node_t *node)
{
	if (node->type != YAML_SCALAR_NODE)
		return node->type == YAML_MAPPING_NODE ? "expected a single value, not a mapping"
						       : "expected a single value, not a list";
	/* YAML would silently drop the "!" of !=5.8 as a tag. */
	if (node->tag[0] == '!')
		return "a value that starts with ! needs quotes";
	if (node_is_null(node) || !scalar(node)[strspn(scalar(node), " \t\r\n")])
		return "has no value";
	if (strlen(scalar(node)) != node->data.scalar.length)
		return "holds a NUL character";
	if (strstr(scalar(node), NO_BREAK_SPACE))
		return "holds a no-break space; type a plain ASCII one";
	if (has_typography(scalar(node)))
		return "holds a curly quote or a typographic dash; type it again in ASCII";
	return NULL;
}

char *reader_text(struct reader *reader, yaml_node_t *node)
{
	if (!reader->failed && why_no_text(node))
		reader_fail(reader, node, "%s", why_no_text(node));
	if (reader->failed || !reader_spend(reader, node, node->data.scalar.length))
		return arena_text(reader->arena, "");
	return text_trim(arena_text(reader->arena, scalar(node)));
}

char *reader_line(struct reader *reader, yaml_node_t *node)
{
	char *text = reader_text(reader, node);

	for (const char *at = text; *at; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			reader_fail(reader, node, "holds a line break or another control character");
	return text;
}

/* `kind` is "key" or "value". */
static int choose(struct reader *reader, const yaml_node_t *node, const char *kind, const char *word,
		  const char *const *names)
{
	struct suggestion suggestion = {.word = word};
	char known[320] = "";

	for (int i = 0; names[i]; i++)
		if (strcasecmp(word, names[i]) == 0)
			return i;
	for (int i = 0; names[i] && !reader->failed; i++) {
		suggestion_offer(&suggestion, names[i]);
		TEXT_JOIN(known, ", ", names[i]);
	}
	if (suggestion.best)
		reader_fail(reader, node, "unknown %s '%.64s'; did you mean '%s'?", kind, word, suggestion.best);
	else
		reader_fail(reader, node, "unknown %s '%.64s'; expected one of %s", kind, word, known);
	return 0;
}

int reader_choose(struct reader *reader, yaml_node_t *node, const char *const *names)
{
	return choose(reader, node, "value", reader_text(reader, node), names);
}

yaml_node_t **reader_bounded_items(struct reader *reader, yaml_node_t *node, size_t most, size_t *count)
{
	bool is_list = node->type == YAML_SEQUENCE_NODE;
	const yaml_node_item_t *first = is_list ? node->data.sequence.items.start : NULL;
	size_t length = is_list ? (size_t)(node->data.sequence.items.top - first) : 1;

	if (node_is_null(node))
		reader_fail(reader, node, "has no value; write [] for an empty list");
	if (reader_spend(reader, node, length * NODE_COST_BYTES) && length > most)
		reader_fail(reader, node, "more than the limit of %zu items", most);
	*count = reader->failed ? 0 : length;

	yaml_node_t **items = arena_new(reader->arena, *count, sizeof(yaml_node_t *));

	for (size_t i = 0; i < *count; i++)
		items[i] = is_list ? yaml_document_get_node(reader->document, first[i]) : node;
	return items;
}

yaml_node_t **reader_items(struct reader *reader, yaml_node_t *node, size_t *count)
{
	return reader_bounded_items(reader, node, SIZE_MAX, count);
}

struct gathered {
	struct entry entries[MOST_ENTRIES];
	size_t count;
};

static struct entry *find_entry(struct entry *entries, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(entries[i].name, name) == 0)
			return &entries[i];
	return NULL;
}

/* Entries from `own` on are this mapping's. Earlier ones are those of a mapping that merges it, and win. */
static void add_entry(struct reader *reader, struct gathered *all, size_t own, struct entry entry)
{
	const struct entry *same = find_entry(all->entries, all->count, entry.name);

	if (same && same >= all->entries + own)
		reader_fail(reader, entry.key, "the key '%.64s' is repeated; it is also on line %zu", entry.name,
			    same->key->start_mark.line + 1);
	else if (!same && all->count == MOST_ENTRIES)
		reader_fail(reader, entry.key, "more than the limit of %d keys", MOST_ENTRIES);
	else if (!same)
		all->entries[all->count++] = entry;
}

static void gather(struct reader *reader, yaml_node_t *node, int depth, struct gathered *all)
{
	size_t own = all->count, source_count = 0;
	yaml_node_t **sources = NULL;

	if (node->type != YAML_MAPPING_NODE)
		reader_fail(reader, node, "expected keys with values, like {key: value}");
	if (depth > MOST_MERGE_DEPTH)
		reader_fail(reader, node, "merge keys nest past the limit of %d", MOST_MERGE_DEPTH);
	for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     !reader->failed && pair < node->data.mapping.pairs.top; pair++) {
		struct entry entry = {.key = yaml_document_get_node(reader->document, pair->key),
				      .value = yaml_document_get_node(reader->document, pair->value)};

		entry.name = reader_text(reader, entry.key);
		if (!text_equal(entry.name, "<<"))
			add_entry(reader, all, own, entry);
		else if (sources)
			reader_fail(reader, entry.key, "the key '<<' is repeated; write <<: [*a, *b]");
		else
			sources = reader_items(reader, entry.value, &source_count);
	}
	for (size_t i = 0; i < source_count; i++)
		gather(reader, sources[i], depth + 1, all);
}

struct entry *reader_entries(struct reader *reader, yaml_node_t *node, size_t *count)
{
	struct gathered all;

	all.count = 0;
	/* A section whose lines are all commented out is empty. */
	if (!node_is_null(node))
		gather(reader, node, 0, &all);
	*count = reader->failed ? 0 : all.count;
	return memcpy(arena_new(reader->arena, *count, sizeof(struct entry)), all.entries,
		      *count * sizeof(struct entry));
}

size_t reader_enter(struct reader *reader, const char *name)
{
	size_t mark = strlen(reader->path);

	TEXT_JOIN(reader->path, ".", name);
	return mark;
}

void reader_leave(struct reader *reader, size_t mark)
{
	reader->path[mark] = '\0';
}

void reader_mapping(struct reader *reader, yaml_node_t *node, const struct key *keys, void *out)
{
	const char *names[MOST_ENTRIES] = {0};
	size_t count;
	struct entry *entries = reader_entries(reader, node, &count);

	for (size_t i = 0; keys[i].name; i++)
		names[i] = keys[i].name;
	/* Keys at the top that start with x- exist only to carry an anchor. */
	for (size_t i = 0; i < count; i++)
		if (reader->path[0] || strncasecmp(entries[i].name, "x-", 2) != 0)
			choose(reader, entries[i].key, "key", entries[i].name, names);
	for (const struct key *key = keys; key->name; key++) {
		const struct entry *entry = find_entry(entries, count, key->name);

		if (!entry && key->required)
			reader_fail(reader, node, "the key '%s' is missing", key->name);
		if (!entry)
			continue;

		size_t mark = reader_enter(reader, key->name);

		reader->key = key;
		key->read(reader, entry->value, (char *)out + key->offset);
		reader_leave(reader, mark);
	}
}
