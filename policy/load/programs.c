#include "policy/load/programs.h"

#include <string.h>

#include "policy/load/values.h"
#include "policy/policy.h"

enum { MOST_WORDS = 64, LONGEST_FOLDER = 1024 };

static void split_words(struct reader *reader, yaml_node_t *node, const char **words)
{
	char *rest = reader_line(reader, node);
	size_t count = 0;

	if (strpbrk(rest, "\"'`$|&;<>\\"))
		reader_fail(reader, node, "no shell reads this; write it as a list, like [/path, 'an argument']");
	for (char *word; !reader->failed && (word = strsep(&rest, " "));) {
		if (word[0] && count == MOST_WORDS)
			reader_fail(reader, node, "has more than the limit of %d words", MOST_WORDS);
		else if (word[0])
			words[count++] = word;
	}
}

void read_program(struct reader *reader, yaml_node_t *node, void *out)
{
	size_t count;
	yaml_node_t **items = reader_bounded_items(reader, node, MOST_WORDS, &count);

	if (!reader_spend(reader, node, (MOST_WORDS + 1) * sizeof(char *)))
		return;

	const char **words = arena_new(reader->arena, MOST_WORDS + 1, sizeof(*words));

	if (node->type == YAML_SCALAR_NODE)
		split_words(reader, node, words);
	for (size_t i = 0; node->type != YAML_SCALAR_NODE && i < count; i++)
		words[i] = reader_line(reader, items[i]);
	if (!words[0] || words[0][0] != '/')
		reader_fail(reader, node, "must begin with a program's absolute path");
	for (size_t i = 0; words[i]; i++)
		reader_hash(reader, words[i], i);
	*(const char ***)out = words;
}

void read_folder(struct reader *reader, yaml_node_t *node, void *out)
{
	char *path = reader_line(reader, node);

	for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
	if (path[0] != '/' || !path[1] || strlen(path) > LONGEST_FOLDER)
		reader_fail(reader, node, "'%.80s' is no absolute path of a folder, of at most %d characters", path,
			    LONGEST_FOLDER);
	reader_hash(reader, path, 0);
	*(const char **)out = path;
}

void read_file_path(struct reader *reader, yaml_node_t *node, void *out)
{
	const char *path = reader_line(reader, node);

	if (path[0] != '/' || path[strlen(path) - 1] == '/' || strlen(path) > LONGEST_FOLDER)
		reader_fail(reader, node, "'%.80s' is no absolute path of a file, of at most %d characters", path,
			    LONGEST_FOLDER);
	reader_hash(reader, path, 0);
	*(const char **)out = path;
}

/* It stands where a port's name would, in findings and in Slurm's reasons. */
static void read_name(struct reader *reader, yaml_node_t *node, void *out)
{
	char *name = text_lower(reader_line(reader, node));

	if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")] || strlen(name) > LONGEST_SITE_CHECK_NAME)
		reader_fail(reader, node, "a name is at most %d letters, digits, dashes and underscores",
			    LONGEST_SITE_CHECK_NAME);
	reader_hash(reader, name, 0);
	*(const char **)out = name;
}

static void read_severity(struct reader *reader, yaml_node_t *node, void *out)
{
	static const char *const names[] = {"fail", "drain", "warn", NULL};
	static const enum severity values[] = {SEVERITY_FAIL, SEVERITY_DRAIN, SEVERITY_WARN};
	enum severity *severity = out, chosen = values[reader_choose(reader, node, names)];

	if (*severity != chosen)
		reader_hash(reader, severity_name(chosen), 0);
	*severity = chosen;
}

static const char *const concerns_names[] = {"multi-node-jobs", "all-jobs", NULL};

static const struct key site_check_keys[] = {
	{"name", read_name, offsetof(struct site_check, name), .required = true},
	{"program", read_program, offsetof(struct site_check, words), .required = true},
	{"severity", read_severity, .offset = offsetof(struct site_check, severity)},
	{"hooks", read_choices, offsetof(struct site_check, hooks), .choices = hook_names},
	{"concerns", read_choice, offsetof(struct site_check, concerns), .choices = concerns_names},
	{0},
};

void read_site_checks(struct reader *reader, yaml_node_t *node, void *out)
{
	struct site_checks *checks = out;

	if (node_is_null(node))
		return;

	yaml_node_t **items = reader_bounded_items(reader, node, MOST_SITE_CHECKS, &checks->count);

	checks->items = arena_new(reader->arena, checks->count, sizeof(*checks->items));
	for (size_t i = 0; i < checks->count; i++) {
		struct site_check *check = &checks->items[i];
		size_t mark = strlen(reader->path);

		*check = (struct site_check){.name = "", .severity = SEVERITY_DRAIN, .hooks = BIT(HOOK_HEALTH)};
		TEXT_APPEND(reader->path, "[%zu]", i);
		if (node_is_null(items[i]))
			reader_fail(reader, items[i], "is an empty item");
		reader_mapping(reader, items[i], site_check_keys, check);
		if (!check->hooks)
			reader_fail(reader, items[i], "has no hooks, and would never run");
		for (size_t j = 0; j < i; j++)
			if (text_equal(checks->items[j].name, check->name))
				reader_fail(reader, items[i], "another check is named '%s'", check->name);
		reader_leave(reader, mark);
	}
}
