#include "policy/load/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "policy/load/document.h"

enum { MOST_ENTRIES = 256, MOST_MERGE_DEPTH = 8, BUDGET_MIB = 32, NODE_COST_BYTES = 32 };

void reader_describe(struct reader *reader, const yaml_node_t *node, const char *format, ...)
{
	char problem[sizeof(reader->error->text)];
	va_list values;

	va_start(values, format);
	vsnprintf(problem, sizeof(problem), format, values);
	va_end(values);
	error_set(reader->error, "%s:%zu: %s%s%s", reader->file, node->start_mark.line + 1, reader->path,
		  reader->path[0] ? ": " : "", problem);
}

bool reader_spend(struct reader *reader, const yaml_node_t *node, size_t bytes)
{
	reader->spent += NODE_COST_BYTES + bytes;
	return reader->spent <= BUDGET_MIB << 20 ||
	       reader_fail(reader, node,
			   "with its aliases and host lists written out, the policy passes the limit of %d MiB",
			   BUDGET_MIB);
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

static bool is_text(struct reader *reader, const yaml_node_t *node)
{
	if (node->type != YAML_SCALAR_NODE)
		return reader_fail(reader, node, "expected a single value, not a %s",
				   node->type == YAML_MAPPING_NODE ? "mapping" : "list");
	/* YAML would silently drop the "!" of !=5.8 as a tag. */
	if (node->tag[0] == '!')
		return reader_fail(reader, node, "a value that starts with ! needs quotes");
	if (node_is_null(node) || !scalar(node)[strspn(scalar(node), " \t\r\n")])
		return reader_fail(reader, node, "has no value");
	if (strlen(scalar(node)) != node->data.scalar.length)
		return reader_fail(reader, node, "holds a NUL character");
	if (strstr(scalar(node), NO_BREAK_SPACE))
		return reader_fail(reader, node, "holds a no-break space; type a plain ASCII one");
	if (has_typography(scalar(node)))
		return reader_fail(reader, node,
				   "holds a curly quote or a typographic dash; type it again in ASCII");
	return reader_spend(reader, node, node->data.scalar.length);
}

char *reader_text(struct reader *reader, yaml_node_t *node)
{
	return is_text(reader, node) ? text_trim(arena_text(reader->arena, scalar(node))) : NULL;
}

static bool refuse_word(struct reader *reader, const yaml_node_t *node, const char *kind,
			const struct suggestion *suggestion, const char *known)
{
	if (suggestion->best)
		return reader_fail(reader, node, "unknown %s '%.64s'; did you mean '%s'?", kind, suggestion->word,
				   suggestion->best);
	return reader_fail(reader, node, "unknown %s '%.64s'; expected one of %s", kind, suggestion->word, known);
}

int reader_choose(struct reader *reader, yaml_node_t *node, const char *const *names)
{
	struct suggestion suggestion = {.word = reader_text(reader, node)};
	char known[320] = "";

	if (!suggestion.word)
		return -1;
	for (int i = 0; names[i]; i++)
		if (strcasecmp(suggestion.word, names[i]) == 0)
			return i;
	for (int i = 0; names[i]; i++) {
		suggestion_offer(&suggestion, names[i]);
		TEXT_JOIN(known, ", ", names[i]);
	}
	refuse_word(reader, node, "value", &suggestion, known);
	return -1;
}

yaml_node_t **reader_items(struct reader *reader, yaml_node_t *node, size_t *count)
{
	bool is_list = node->type == YAML_SEQUENCE_NODE;
	const yaml_node_item_t *first = is_list ? node->data.sequence.items.start : NULL;
	size_t length = is_list ? (size_t)(node->data.sequence.items.top - first) : 1;

	if (node_is_null(node)) {
		reader_describe(reader, node, "has no value; write [] for an empty list");
		return NULL;
	}
	if (!reader_spend(reader, node, length * NODE_COST_BYTES))
		return NULL;

	yaml_node_t **items = arena_new(reader->arena, length, sizeof(yaml_node_t *));

	for (size_t i = 0; i < length; i++)
		items[i] = is_list ? yaml_document_get_node(reader->document, first[i]) : node;
	*count = length;
	return items;
}

yaml_node_t **reader_bounded_items(struct reader *reader, yaml_node_t *node, size_t most, size_t *count)
{
	yaml_node_t **items = reader_items(reader, node, count);

	if (items && *count > most) {
		reader_describe(reader, node, "more than the limit of %zu items", most);
		return NULL;
	}
	return items;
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
static bool add_entry(struct reader *reader, struct gathered *all, size_t own, struct entry entry)
{
	const struct entry *same = find_entry(all->entries, all->count, entry.name);

	if (same && same >= all->entries + own)
		return reader_fail(reader, entry.key, "the key '%.64s' is repeated; it is also on line %zu",
				   entry.name, same->key->start_mark.line + 1);
	if (same)
		return true;
	if (all->count == MOST_ENTRIES)
		return reader_fail(reader, entry.key, "more than the limit of %d keys", MOST_ENTRIES);
	all->entries[all->count++] = entry;
	return true;
}

static bool gather(struct reader *reader, yaml_node_t *node, int depth, struct gathered *all)
{
	size_t own = all->count, source_count = 0;
	yaml_node_t **sources = NULL;

	if (node->type != YAML_MAPPING_NODE)
		return reader_fail(reader, node, "expected keys with values, like {key: value}");
	if (depth > MOST_MERGE_DEPTH)
		return reader_fail(reader, node, "merge keys nest past the limit of %d", MOST_MERGE_DEPTH);
	for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++) {
		struct entry entry = {.key = yaml_document_get_node(reader->document, pair->key),
				      .value = yaml_document_get_node(reader->document, pair->value)};

		entry.name = reader_text(reader, entry.key);
		if (!entry.name)
			return false;
		if (!text_equal(entry.name, "<<")) {
			if (!add_entry(reader, all, own, entry))
				return false;
		} else if (sources) {
			return reader_fail(reader, entry.key, "the key '<<' is repeated; write <<: [*a, *b]");
		} else if (!(sources = reader_items(reader, entry.value, &source_count))) {
			return false;
		}
	}
	for (size_t i = 0; i < source_count; i++)
		if (!gather(reader, sources[i], depth + 1, all))
			return false;
	return true;
}

struct entry *reader_entries(struct reader *reader, yaml_node_t *node, size_t *count)
{
	struct gathered all;

	all.count = 0;
	/* A section whose lines are all commented out is empty. */
	if (!node_is_null(node) && !gather(reader, node, 0, &all))
		return NULL;
	*count = all.count;
	return memcpy(arena_new(reader->arena, all.count, sizeof(struct entry)), all.entries,
		      all.count * sizeof(struct entry));
}

size_t reader_enter(struct reader *reader, const char *name)
{
	size_t mark = strlen(reader->path);

	TEXT_JOIN(reader->path, ".", name);
	return mark;
}

size_t reader_enter_item(struct reader *reader, size_t index)
{
	size_t mark = strlen(reader->path);

	TEXT_APPEND(reader->path, "[%zu]", index);
	return mark;
}

void reader_leave(struct reader *reader, size_t mark)
{
	reader->path[mark] = '\0';
}

static bool is_known_key(struct reader *reader, const struct entry *entry, const struct key *keys)
{
	struct suggestion suggestion = {.word = entry->name};
	char known[320] = "";

	/* A place at the top for blocks that exist only to carry an anchor. */
	if (!reader->path[0] && strncasecmp(entry->name, "x-", 2) == 0)
		return true;
	for (const struct key *key = keys; key->name; key++)
		if (strcasecmp(key->name, entry->name) == 0)
			return true;
	for (const struct key *key = keys; key->name; key++) {
		suggestion_offer(&suggestion, key->name);
		TEXT_JOIN(known, ", ", key->name);
	}
	return refuse_word(reader, entry->key, "key", &suggestion, known);
}

bool reader_mapping(struct reader *reader, yaml_node_t *node, const struct key *keys, void *out)
{
	size_t count;
	struct entry *entries = reader_entries(reader, node, &count);

	if (!entries)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!is_known_key(reader, &entries[i], keys))
			return false;
	for (const struct key *key = keys; key->name; key++) {
		const struct entry *entry = find_entry(entries, count, key->name);

		if (!entry && key->required)
			return reader_fail(reader, node, "the key '%s' is missing", key->name);
		if (!entry)
			continue;

		size_t mark = reader_enter(reader, key->name);

		if (!key->read(reader, entry->value, key, (char *)out + key->offset))
			return false;
		reader_leave(reader, mark);
	}
	return true;
}
