#include "admin/doctor/slurm_conf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/file.h"

#define BLANKS " \t\r\n"

enum { MOST_INCLUDE_DEPTH = 16, LINE_BYTES = 16384 };

struct search {
	const struct installation *slurm;
	const char *key;
	struct conf_line *found;
};

/* Drops comments, and joins lines that end with a backslash. Returns how many it has read. */
static size_t read_line(FILE *file, char line[LINE_BYTES])
{
	char *part = NULL;
	size_t size = 0, count = 0;

	line[0] = '\0';
	for (bool goes_on = true; goes_on && getline(&part, &size, file) >= 0; count++) {
		size_t length = strcspn(part, "#");

		while (length && strchr(BLANKS, part[length - 1]))
			length--;
		goes_on = length && part[length - 1] == '\\';
		text_append(line, LINE_BYTES, "%.*s", (int)(length - goes_on), part);
	}
	free(part);
	return count;
}

/* KEY=VALUE may have blanks around the sign, and quotes around the value. */
static bool find_value(const char *line, const char *key, char value[SETTING_BYTES])
{
	const char *at = line + strspn(line, BLANKS);

	if (strncasecmp(at, key, strlen(key)) != 0)
		return false;
	at += strlen(key) + strspn(at + strlen(key), BLANKS);
	if (*at != '=')
		return false;
	at += strspn(at, "=\"" BLANKS);
	text_format(value, SETTING_BYTES, "%.*s", (int)strcspn(at, "\"" BLANKS), at);
	return true;
}

/* Slurm puts the cluster's name for %c, and starts from slurm.conf's folder at any depth. */
static bool find_include(const struct installation *slurm, const char *line, char path[PATH_MAX])
{
	char word[16], name[PATH_MAX], expanded[PATH_MAX] = "";
	const char *rest = name;

	_Static_assert(PATH_MAX == 4096, "the width below");
	if (sscanf(line, "%15s %4095s", word, name) != 2 || strcasecmp(word, "include") != 0)
		return false;
	for (const char *mark; (mark = strstr(rest, "%c")); rest = mark + strlen("%c"))
		TEXT_APPEND(expanded, "%.*s%s", (int)(mark - rest), rest, slurm->cluster);
	TEXT_APPEND(expanded, "%s", rest);
	file_beside(slurm->conf, expanded, path);
	return true;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_INCLUDE_DEPTH
static void search_file(const struct search *search, const char *path, int depth)
{
	FILE *file = depth <= MOST_INCLUDE_DEPTH ? fopen(path, "re") : NULL;
	char line[LINE_BYTES], included[PATH_MAX];

	if (!file)
		return;
	for (size_t number = 1, count; (count = read_line(file, line)); number += count) {
		if (find_include(search->slurm, line, included))
			search_file(search, included, depth + 1);
		else if (find_value(line, search->key, search->found->value))
			TEXT_FORMAT(search->found->place, "%s:%zu", path, number);
	}
	fclose(file);
}

void slurm_conf_find(const struct installation *slurm, const char *key, struct conf_line *line)
{
	line->place[0] = line->value[0] = '\0';
	search_file(&(struct search){slurm, key, line}, slurm->conf, 0);
}

bool conf_list_holds(const char *list, const char *item)
{
	char held[SETTING_BYTES];

	while (text_next_item(&list, ',', held, sizeof(held)))
		if (strcasecmp(held, item) == 0)
			return true;
	return false;
}

void conf_list_add(char list[SETTING_BYTES], const char *items, const char *except)
{
	char item[SETTING_BYTES];

	while (text_next_item(&items, ',', item, sizeof(item)))
		if (item[0] && !conf_list_holds(list, item) && !(except && strcasecmp(item, except) == 0))
			text_append(list, SETTING_BYTES, "%s%s", list[0] ? "," : "", item);
}
