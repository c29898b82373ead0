/* Reads plugstack.conf as Slurm does, for the lines that name our plugin. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "admin/doctor/doctor.h"
#include "util/file.h"

#define SEPARATORS " \t\n"

enum { MOST_INCLUDE_DEPTH = 8, MOST_FILES = 1000 };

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
	else if (!text_equal(word, "verbose"))
		TEXT_COPY(line->stray_argument, word);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_INCLUDE_DEPTH
static void search_file(const struct installation *slurm, const char *path, int depth, struct plugin_line *line)
{
	static size_t files;
	FILE *file = depth <= MOST_INCLUDE_DEPTH && files++ < MOST_FILES ? fopen(path, "re") : NULL;
	char text[4096], pattern[PATH_MAX], *rest;

	for (size_t number = 1; file && !line->second_place[0] && fgets(text, sizeof(text), file); number++) {
		text[strcspn(text, "#")] = '\0';

		const char *kind = strtok_r(text, SEPARATORS, &rest);
		const char *name = kind ? strtok_r(NULL, SEPARATORS, &rest) : NULL;
		glob_t included = {0};

		if (name && text_equal(kind, "include"))
			glob(file_beside(path, name, pattern), 0, NULL, &included);
		for (size_t i = 0; i < included.gl_pathc; i++)
			search_file(slurm, included.gl_pathv[i], depth + 1, line);
		globfree(&included);
		if (!name || !(text_equal(kind, "required") || text_equal(kind, "optional")) ||
		    !strstr(basename(name), "fabric_check"))
			continue;
		if (line->is_found) {
			/* Slurm itself refuses to load one file twice, but not our two. */
			if (!text_equal(basename(name), basename(line->plugin)))
				TEXT_FORMAT(line->second_place, "%s:%zu", path, number);
			continue;
		}
		line->is_found = true;
		line->is_required = text_equal(kind, "required");
		TEXT_FORMAT(line->place, "%s:%zu", path, number);
		resolve_plugin(slurm->plugin_folders, name, line);
		for (const char *word; (word = strtok_r(NULL, SEPARATORS, &rest));)
			take_argument(word, line);
	}
	if (file)
		fclose(file);
}

void plugstack_find(const struct installation *slurm, struct plugin_line *line)
{
	search_file(slurm, slurm->plugstack, 0, line);
}
