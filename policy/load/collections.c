#include "policy/load/collections.h"

#include <ctype.h>
#include <string.h>

#include "policy/counters.h"
#include "policy/load/values.h"
#include "policy/policy.h"
#include "policy/transports.h"
#include "util/hash.h"

enum { MOST_VERSIONS = 64, LONGEST_VARIABLE_NAME = 127, LONGEST_VARIABLE_VALUE = 2047 };

static int choose_code(struct reader *reader, yaml_node_t *node)
{
	const char *names[CODE_COUNT + 1] = {0};

	for (size_t code = 0; code < CODE_COUNT; code++)
		names[code] = code_table[code].name;
	return reader_choose(reader, node, names);
}

void read_severities(struct reader *reader, yaml_node_t *node, void *out)
{
	static const char *const names[] = {"fail", "drain", "warn", "ignore", NULL};
	static const enum severity values[] = {SEVERITY_FAIL, SEVERITY_DRAIN, SEVERITY_WARN, SEVERITY_IGNORE};
	enum severity *severities = out;
	size_t count;
	struct entry *entries = reader_entries(reader, node, &count);

	for (size_t i = 0; i < count; i++) {
		int code = choose_code(reader, entries[i].key);
		size_t mark = reader_enter(reader, entries[i].name);
		enum severity severity = values[reader_choose(reader, entries[i].value, names)];

		if (severity >= SEVERITY_DRAIN && (code_table[code].traits & CODE_NEVER_DRAINS))
			reader_fail(reader, entries[i].value,
				    "a healthy node can show this, so it may only be warn or ignore");
		if (severities[code] != severity)
			reader_hash(reader, severity_name(severity), 0);
		severities[code] = severity;
		reader_leave(reader, mark);
	}
}

void read_codes(struct reader *reader, yaml_node_t *node, void *out)
{
	bool *codes = out;
	size_t count;
	yaml_node_t **items = reader_items(reader, node, &count);

	for (size_t i = 0; i < count; i++) {
		int code = choose_code(reader, items[i]);

		if (!codes[code])
			reader_hash(reader, code_table[code].name, 0);
		codes[code] = true;
	}
}

/* What holds for a counter that the policy does not name. */
static struct counter_limit default_limit(const char *name)
{
	struct counter_watch watch;

	counter_watch_plan(&default_settings, &watch);
	return strcasecmp(name, FLAP_COUNTER) == 0 ? watch.items[FLAP_INDEX] : (struct counter_limit){0};
}

void read_counters(struct reader *reader, yaml_node_t *node, void *out)
{
	struct counter_limits *limits = out, inherited = *limits;
	size_t count;
	struct entry *entries = reader_entries(reader, node, &count);

	if (!reader_spend(reader, node, inherited.count * sizeof(*limits->items)))
		return;
	limits->items = arena_new(reader->arena, inherited.count + count, sizeof(*limits->items));
	for (size_t i = 0; i < inherited.count; i++)
		limits->items[i] = inherited.items[i];
	for (size_t i = 0; i < count; i++) {
		size_t slot = 0, mark = reader_enter(reader, entries[i].name);

		if (!text_is_identifier(entries[i].name))
			reader_fail(reader, entries[i].key, "is no counter's name, like symbol_error");
		while (slot < limits->count && strcasecmp(limits->items[slot].name, entries[i].name) != 0)
			slot++;
		if (slot == limits->count)
			limits->items[limits->count++] = default_limit(entries[i].name);
		limits->items[slot].name = entries[i].name;
		read_growth(reader, entries[i].value, &limits->items[slot]);
		reader_leave(reader, mark);
	}
}

static struct texts lines_of(struct reader *reader, yaml_node_t *node, int64_t most)
{
	struct texts texts;
	yaml_node_t **items = reader_bounded_items(reader, node, (size_t)most, &texts.count);

	texts.items = arena_new(reader->arena, texts.count, sizeof(*texts.items));
	for (size_t i = 0; i < texts.count; i++)
		texts.items[i] = reader_line(reader, items[i]);
	return texts;
}

static struct texts versions_of(struct reader *reader, yaml_node_t *node)
{
	struct texts versions = lines_of(reader, node, MOST_VERSIONS);
	struct error problem;

	if (versions.count == 0)
		reader_fail(reader, node, "no version can meet an empty list; leave the key out to allow any");
	for (size_t i = 0; i < versions.count; i++)
		if (!version_rule_is_valid(versions.items[i], &problem))
			reader_fail(reader, node, "%s", problem.text);
	return versions;
}

void read_versions(struct reader *reader, yaml_node_t *node, void *out)
{
	*(struct texts *)out = versions_of(reader, node);
	reader_hash(reader, "", version_rule_hash(out));
}

void read_firmware(struct reader *reader, yaml_node_t *node, void *out)
{
	struct firmware_rules *rules = out;
	bool is_by_board = node->type == YAML_MAPPING_NODE;
	size_t count = 1, rank = 0;
	struct entry *entries =
		is_by_board ? reader_entries(reader, node, &count) : &(struct entry){"*", node, node};

	*rules = (struct firmware_rules){arena_new(reader->arena, count, sizeof(*rules->items)), count};
	for (size_t i = 0; i < count; i++) {
		const char *board = entries[i].name;
		size_t mark = is_by_board ? reader_enter(reader, board) : strlen(reader->path);
		bool is_glob = strpbrk(board, "*?[\\") != NULL;

		rules->items[i] = (struct firmware_rule){board, versions_of(reader, entries[i].value)};
		reader_leave(reader, mark);
		/* The first that matches a board wins, so the order counts, except among plain names. */
		rank += is_glob;
		reader_hash_any_case(reader, board, hash_term(version_rule_hash(&rules->items[i].versions), rank));
		rank += is_glob;
	}
}

static struct site_variable read_variable(struct reader *reader, const struct entry *entry)
{
	const char *name = entry->name;

	if (!text_is_identifier(name) || isdigit((unsigned char)name[0]) || strlen(name) > LONGEST_VARIABLE_NAME)
		reader_fail(reader, entry->key, "is no name for an environment variable");
	if (text_starts(name, "FABRIC_CHECK_") || text_starts(name, "SLURM_FABRIC_CHECK_"))
		reader_fail(reader, entry->key, "is fabric-check's own variable");

	const char *value = node_is_null(entry->value) ? NULL : reader_line(reader, entry->value);

	if (value && strlen(value) > LONGEST_VARIABLE_VALUE)
		reader_fail(reader, entry->value, "longer than the limit of %d characters", LONGEST_VARIABLE_VALUE);
	reader_hash(reader, name, value ? hash_add(HASH_START, value, strlen(value)) : 0);
	return (struct site_variable){name, value};
}

void read_variables(struct reader *reader, yaml_node_t *node, void *out)
{
	struct site_variables *variables = out;
	struct entry *entries = reader_entries(reader, node, &variables->count);

	variables->items = arena_new(reader->arena, variables->count, sizeof(*variables->items));
	for (size_t i = 0; i < variables->count; i++) {
		size_t mark = reader_enter(reader, entries[i].name);

		variables->items[i] = read_variable(reader, &entries[i]);
		reader_leave(reader, mark);
	}
}

static void add_transport(struct reader *reader, yaml_node_t *node, const char *name, struct texts *names)
{
	struct suggestion suggestion = {.word = name};

	for (size_t i = 0; i < names->count; i++)
		if (text_equal(names->items[i], name))
			return;
	if (transport_find(name)) {
		reader_hash(reader, name, names->count);
		names->items[names->count++] = name;
	} else if (name[0] == '^') {
		reader_fail(reader, node, "list the transports to use; UCX before 1.11 can't negate one");
	} else {
		for (size_t i = 0; i < transport_count; i++)
			suggestion_offer(&suggestion, transport_table[i].name);
		reader_fail(reader, node, "unknown UCX transport '%.64s'; did you mean '%s'?", name,
			    suggestion.best ? suggestion.best : "rc");
	}
}

void read_transports(struct reader *reader, yaml_node_t *node, void *out)
{
	struct texts *names = out;
	size_t count;
	yaml_node_t **items = reader_items(reader, node, &count);

	*names = (struct texts){.items = arena_new(reader->arena, transport_count, sizeof(*names->items))};
	for (size_t i = 0; i < count; i++) {
		char *rest = text_lower(reader_text(reader, items[i]));

		/* People paste UCX_TLS as it is: rc,sm,self. */
		for (char *name; !reader->failed && (name = strsep(&rest, ", "));)
			if (name[0])
				add_transport(reader, items[i], name, names);
	}
}

void read_modules(struct reader *reader, yaml_node_t *node, void *out)
{
	struct texts *modules = out;

	*modules = lines_of(reader, node, reader->key->most);
	for (size_t i = 0; i < modules->count; i++) {
		char *name = text_lower(arena_text(reader->arena, modules->items[i]));

		/* modprobe takes nvidia-peermem for what the kernel calls nvidia_peermem. */
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		if (!text_is_identifier(name))
			reader_fail(reader, node, "'%s' is no name of a kernel module", modules->items[i]);
		modules->items[i] = name;
		reader_hash(reader, name, i);
	}
}

void read_partitions(struct reader *reader, yaml_node_t *node, void *out)
{
	struct texts *names = out;

	*names = lines_of(reader, node, reader->key->most);
	for (size_t i = 0; i < names->count; i++) {
		if (strpbrk(names->items[i], ", "))
			reader_fail(reader, node, "'%s' is not one partition's name; write [a, b]",
				    names->items[i]);
		reader_hash_any_case(reader, names->items[i], i);
	}
}

void read_folders(struct reader *reader, yaml_node_t *node, void *out)
{
	struct texts *folders = out;

	*folders = lines_of(reader, node, reader->key->most);
	for (size_t i = 0; i < folders->count; i++) {
		if (folders->items[i][0] != '/' || strpbrk(folders->items[i], ":;$"))
			reader_fail(reader, node, "'%s' is no absolute path of one folder", folders->items[i]);
		reader_hash(reader, folders->items[i], i);
	}
}
