/* Reads plugstack.conf as Slurm does, up to the first line that names our plugin. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/doctor/doctor.h"

#define SEPARATORS " \t\n"

enum { MOST_INCLUDE_DEPTH = 8, MOST_FILES = 1000 };

struct search {
	const struct installation *slurm;
	struct plugin_line *line;
	size_t files;
};

static void resolve_plugin(const char *folders, const char *name, struct plugin_line *line)
{
	char folder[PATH_MAX];

	while (name[0] != '/' && text_next_item(&folders, ':', folder, sizeof(folder)))
		if (TEXT_FORMAT(line->plugin, "%s/%s", folder, name) && access(line->plugin, F_OK) == 0)
			return;
	TEXT_COPY(line->plugin, name);
}

static void take_argument(const char *word, struct plugin_line *line)
{
	const char *value = word + strcspn(word, "=") + 1;

	TEXT_APPEND(line->arguments, " %s", word);
	/* The plugin starts the program in the root folder. */
	if (text_starts(word, "program="))
		TEXT_FORMAT(line->program, "%s%s", value[0] == '/' ? "" : "/", value);
	else if (text_starts(word, "policy="))
		TEXT_FORMAT(line->policy, "%s%s", value[0] == '/' ? "" : "/", value);
	else if (text_starts(word, "sysroot="))
		TEXT_COPY(line->sysroot, value);
	else
		TEXT_COPY(line->stray_argument, word);
}

static void search_file(struct search *search, const char *path, int depth);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_INCLUDE_DEPTH
static void search_included(struct search *search, const char *including, const char *pattern, int depth)
{
	const char *slash = strrchr(including, '/');
	char whole[PATH_MAX];
	glob_t found = {0};

	TEXT_FORMAT(whole, "%.*s%s", pattern[0] == '/' || !slash ? 0 : (int)(slash + 1 - including), including,
		    pattern);
	if (depth < MOST_INCLUDE_DEPTH && glob(whole, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			search_file(search, found.gl_pathv[i], depth + 1);
	globfree(&found);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_INCLUDE_DEPTH
static void search_file(struct search *search, const char *path, int depth)
{
	struct plugin_line *line = search->line;
	FILE *file = search->files++ < MOST_FILES ? fopen(path, "re") : NULL;
	char text[4096], *rest;

	for (size_t number = 1; file && !line->is_found && fgets(text, sizeof(text), file); number++) {
		text[strcspn(text, "#")] = '\0';

		const char *kind = strtok_r(text, SEPARATORS, &rest);
		const char *name = kind ? strtok_r(NULL, SEPARATORS, &rest) : NULL;

		if (name && text_equal(kind, "include"))
			search_included(search, path, name, depth);
		if (!name || !(text_equal(kind, "required") || text_equal(kind, "optional")) ||
		    !strstr(basename(name), "fabric_check"))
			continue;
		line->is_found = true;
		line->is_required = text_equal(kind, "required");
		TEXT_FORMAT(line->place, "%s:%zu", path, number);
		resolve_plugin(search->slurm->plugin_folders, name, line);
		for (const char *word; (word = strtok_r(NULL, SEPARATORS, &rest));)
			take_argument(word, line);
	}
	if (file)
		fclose(file);
}

void plugstack_find(const struct installation *slurm, struct plugin_line *line)
{
	search_file(&(struct search){slurm, line, 0}, slurm->plugstack, 0);
}
