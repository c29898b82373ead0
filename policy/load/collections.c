#include "policy/load/collections.h"

#include <ctype.h>
#include <string.h>

#include "policy/load/values.h"
#include "policy/policy.h"
#include "policy/transports.h"

enum { LONGEST_VARIABLE_NAME = 127, LONGEST_VARIABLE_VALUE = 2047 };

static int choose_code(struct reader *reader, yaml_node_t *node)
{
	const char *names[CODE_COUNT + 1] = {0};

	for (size_t code = 0; code < CODE_COUNT; code++)
		names[code] = code_table[code].name;
	return reader_choose(reader, node, names);
}

bool read_severities(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	static const char *const names[] = {"fail", "drain", "warn", "ignore", NULL};
	static const enum severity values[] = {SEVERITY_FAIL, SEVERITY_DRAIN, SEVERITY_WARN, SEVERITY_IGNORE};
	enum severity *severities = out;
	size_t count;
	struct entry *entries = reader_entries(reader, node, &count);

	(void)key;
	for (size_t i = 0; entries && i < count; i++) {
		int code = choose_code(reader, entries[i].key);

		if (code < 0)
			return false;

		size_t mark = reader_enter(reader, entries[i].name);
		int choice = reader_choose(reader, entries[i].value, names);

		if (choice < 0)
			return false;
		if (values[choice] >= SEVERITY_DRAIN && (code_table[code].traits & CODE_NEVER_DRAINS))
			return reader_fail(reader, entries[i].value,
					   "a healthy node can show this, so it may only be warn or ignore");
		severities[code] = values[choice];
		reader_leave(reader, mark);
	}
	return entries != NULL;
}

bool read_codes(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	size_t count;
	yaml_node_t **items = reader_items(reader, node, &count);

	(void)key;
	for (size_t i = 0; items && i < count; i++) {
		int code = choose_code(reader, items[i]);

		if (code < 0)
			return false;
		((bool *)out)[code] = true;
	}
	return items != NULL;
}

bool read_counters(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct counter_limits *limits = out, inherited = *limits;
	size_t count;
	struct entry *entries = reader_entries(reader, node, &count);

	if (!entries || !reader_spend(reader, node, inherited.count * sizeof(*limits->items)))
		return false;
	limits->items = arena_new(reader->arena, inherited.count + count, sizeof(*limits->items));
	for (size_t i = 0; i < inherited.count; i++)
		limits->items[i] = inherited.items[i];
	for (size_t i = 0; i < count; i++) {
		size_t slot = 0, mark = reader_enter(reader, entries[i].name);

		if (!text_is_identifier(entries[i].name))
			return reader_fail(reader, entries[i].key, "is no counter's name, like symbol_error");
		while (slot < limits->count && strcasecmp(limits->items[slot].name, entries[i].name) != 0)
			slot++;
		limits->count += slot == limits->count;
		limits->items[slot].name = entries[i].name;
		if (!read_growth(reader, entries[i].value, key, &limits->items[slot]))
			return false;
		reader_leave(reader, mark);
	}
	return true;
}

bool read_firmware(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct firmware_rules *rules = out;

	if (node->type != YAML_MAPPING_NODE) {
		*rules = (struct firmware_rules){arena_new(reader->arena, 1, sizeof(*rules->items)), 1};
		rules->items[0].board_id = "*";
		return read_versions(reader, node, key, &rules->items[0].versions);
	}

	struct entry *entries = reader_entries(reader, node, &rules->count);

	if (!entries)
		return false;
	rules->items = arena_new(reader->arena, rules->count, sizeof(*rules->items));
	for (size_t i = 0; i < rules->count; i++) {
		size_t mark = reader_enter(reader, entries[i].name);

		rules->items[i].board_id = entries[i].name;
		if (!read_versions(reader, entries[i].value, key, &rules->items[i].versions))
			return false;
		reader_leave(reader, mark);
	}
	return true;
}

static bool read_variable(struct reader *reader, const struct entry *entry, struct site_variable *variable)
{
	const char *name = entry->name;

	if (!text_is_identifier(name) || isdigit((unsigned char)name[0]) || strlen(name) > LONGEST_VARIABLE_NAME)
		return reader_fail(reader, entry->key, "is no name for an environment variable");
	if (text_starts(name, "FABRIC_CHECK_") || text_starts(name, "SLURM_FABRIC_CHECK_"))
		return reader_fail(reader, entry->key, "is fabric-check's own variable");
	variable->name = name;
	if (node_is_null(entry->value))
		return true;
	if (!read_text(reader, entry->value, NULL, &variable->value))
		return false;
	return strlen(variable->value) <= LONGEST_VARIABLE_VALUE ||
	       reader_fail(reader, entry->value, "longer than the limit of %d characters", LONGEST_VARIABLE_VALUE);
}

bool read_variables(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct site_variables *variables = out;
	struct entry *entries = reader_entries(reader, node, &variables->count);

	(void)key;
	if (!entries)
		return false;
	variables->items = arena_new(reader->arena, variables->count, sizeof(*variables->items));
	for (size_t i = 0; i < variables->count; i++) {
		size_t mark = reader_enter(reader, entries[i].name);

		if (!read_variable(reader, &entries[i], &variables->items[i]))
			return false;
		reader_leave(reader, mark);
	}
	return true;
}

static bool add_transport(struct reader *reader, yaml_node_t *node, const char *name, struct texts *names)
{
	struct suggestion suggestion = {.word = name};

	for (size_t i = 0; i < names->count; i++)
		if (text_equal(names->items[i], name))
			return true;
	if (transport_find(name)) {
		names->items[names->count++] = name;
		return true;
	}
	if (name[0] == '^')
		return reader_fail(reader, node, "list the transports to use; UCX before 1.11 can't negate one");
	for (size_t i = 0; i < transport_count; i++)
		suggestion_offer(&suggestion, transport_table[i].name);
	return reader_fail(reader, node, "unknown UCX transport '%.64s'; did you mean '%s'?", name,
			   suggestion.best ? suggestion.best : "rc");
}

bool read_transports(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct texts *names = out;
	size_t count;
	yaml_node_t **items = reader_items(reader, node, &count);

	(void)key;
	if (!items)
		return false;
	*names = (struct texts){.items = arena_new(reader->arena, transport_count, sizeof(*names->items))};
	for (size_t i = 0; i < count; i++) {
		char *text = reader_text(reader, items[i]), *rest;

		if (!text)
			return false;
		/* People paste UCX_TLS as it is: rc,sm,self. */
		for (char *name = strtok_r(text_lower(text), ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
			if (!add_transport(reader, items[i], name, names))
				return false;
	}
	return true;
}

bool read_modules(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct texts *modules = out;

	if (!read_texts(reader, node, key, modules))
		return false;
	for (size_t i = 0; i < modules->count; i++) {
		char *name = text_lower(arena_text(reader->arena, modules->items[i]));

		/* modprobe takes nvidia-peermem for what the kernel calls nvidia_peermem. */
		for (char *dash; (dash = strchr(name, '-'));)
			*dash = '_';
		if (!text_is_identifier(name))
			return reader_fail(reader, node, "'%s' is no name of a kernel module", modules->items[i]);
		modules->items[i] = name;
	}
	return true;
}

bool read_folders(struct reader *reader, yaml_node_t *node, const struct key *key, void *out)
{
	struct texts *folders = out;

	if (!read_texts(reader, node, key, folders))
		return false;
	for (size_t i = 0; i < folders->count; i++)
		if (folders->items[i][0] != '/' || strpbrk(folders->items[i], ":;$"))
			return reader_fail(reader, node, "'%s' is no absolute path of one folder",
					   folders->items[i]);
	return true;
}
