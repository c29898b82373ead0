#include "admin/capture/source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "admin/capture/node_place.h"
#include "admin/capture/tree.h"
#include "admin/cli/complain.h"
#include "probe/sysfs.h"
#include "util/file.h"

enum { MOST_MANIFEST_BYTES = 1024 * 1024, OPEN_FOLDERS = 16 };

bool node_name_is_valid(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
			return false;
	return isalnum((unsigned char)name[0]) && strlen(name) < LONGEST_NODE_NAME;
}

static bool holds(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return TEXT_FORMAT(path, "%s/%s", folder, name) && access(path, F_OK) == 0;
}

bool source_is_tree(const char *folder)
{
	return holds(folder, "sys/.") || holds(folder, CAPTURE_MANIFEST);
}

static bool read_manifest(struct source *source, const char *shown, struct error *error)
{
	char path[PATH_MAX], *rest;
	int64_t format = 0;
	size_t size;

	source->has_manifest = holds(source->root, CAPTURE_MANIFEST);
	if (!source->has_manifest)
		return true;
	TEXT_FORMAT(path, "%s/" CAPTURE_MANIFEST, source->root);

	char *text = file_read_whole(path, MOST_MANIFEST_BYTES, &size, error);

	if (!text)
		return false;
	source->node[0] = '\0';
	for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
		const char *key = strsep(&line, "=");
		struct tm taken = {0};

		if (line && text_equal(key, "format"))
			text_to_number(line, 10, INT32_MAX, &format);
		else if (line && text_equal(key, "node") && node_name_is_valid(line))
			TEXT_COPY(source->node, line);
		else if (line && text_equal(key, "time") && strptime(line, CAPTURE_TIME, &taken))
			source->taken_s = timegm(&taken);
	}
	free(text);
	if (format > CAPTURE_FORMAT)
		return error_set(error,
				 "%s: a capture of format %d needs a newer fabric-check; this one reads format %d",
				 shown, (int)format, CAPTURE_FORMAT);
	return (format && source->node[0]) ||
	       error_set(error, "%s: its file " CAPTURE_MANIFEST " lacks the format or the node's name", shown);
}

/* Signals wait until the folder is gone again. All that is done meanwhile has a limit or a deadline. */
static bool make_scratch(struct source *source, struct error *error)
{
	const char *parent = getenv("TMPDIR");
	char real[PATH_MAX];
	sigset_t endings;

	parent = parent && parent[0] ? parent : "/tmp";
	sigemptyset(&endings);
	for (const int *number = (const int[]){SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, 0}; *number; number++)
		sigaddset(&endings, *number);
	sigprocmask(SIG_BLOCK, &endings, &source->former_signals);
	if (realpath(parent, real) && TEXT_FORMAT(source->scratch, "%s/fabric-check.XXXXXX", real) &&
	    mkdtemp(source->scratch))
		return true;
	error_set(error, "no folder to unpack into in %s: %s", parent, strerror(errno));
	source->scratch[0] = '\0';
	sigprocmask(SIG_SETMASK, &source->former_signals, NULL);
	return false;
}

/* The tree is the archive's only folder, or else the archive itself, which then gives its name. */
static bool find_unpacked(struct source *source, const char *path, struct error *error)
{
	struct listing names = sysfs_list(&(struct sysfs){.root = AT_FDCWD}, "%s", source->scratch);

	TEXT_COPY(source->root, source->scratch);
	TEXT_FORMAT(source->node, "%.*s", (int)strcspn(basename(path), "."), basename(path));
	if (names.count == 1 && !source_is_tree(source->root)) {
		TEXT_APPEND(source->root, "/%s", listing_name(&names, 0));
		TEXT_COPY(source->node, listing_name(&names, 0));
	}
	listing_free(&names);
	return source_is_tree(source->root) ||
	       error_set(error, "%s: no capture, as it holds neither sys nor NODE/sys", path);
}

static bool find_root(struct source *source, const char *path, bool only_manifest, struct error *error)
{
	char real[PATH_MAX];
	struct stat status;

	if (stat(path, &status) < 0)
		return error_set(error, "%s: %s", path, strerror(errno));
	if (S_ISREG(status.st_mode))
		return make_scratch(source, error) && tree_unpack(path, source->scratch, only_manifest, error) &&
		       find_unpacked(source, path, error);
	if (!source_is_tree(path))
		return error_set(error, "%s: no capture, as it is neither an archive nor a folder that holds sys",
				 path);
	TEXT_COPY(source->root, path);
	/* A link's own name counts, but "." and "cn1/" have none. */
	TEXT_COPY(source->node,
		  basename(node_name_is_valid(basename(path)) || !realpath(path, real) ? path : real));
	return true;
}

static bool open_source(struct source *source, const char *path, bool only_manifest, struct error *error)
{
	*source = (struct source){0};
	if (find_root(source, path, only_manifest, error) && read_manifest(source, path, error))
		return true;
	source_close(source);
	return false;
}

bool source_open(struct source *source, const char *path, struct error *error)
{
	return open_source(source, path, false, error);
}

bool source_identify(struct source *source, const char *path, struct error *error)
{
	bool is_known = open_source(source, path, true, error) && source->has_manifest;

	source_close(source);
	is_known = is_known || source_open(source, path, error);
	source_close(source);
	return is_known;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

void source_close(struct source *source)
{
	if (!source->scratch[0])
		return;
	nftw(source->scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	source->scratch[0] = '\0';
	sigprocmask(SIG_SETMASK, &source->former_signals, NULL);
}

/* Whether `output` is there already, and is `input` itself or lies within that folder. */
static bool would_replace(const char *output, const char *input)
{
	char real_output[PATH_MAX], real_input[PATH_MAX];

	if (!output || !input || text_equal(output, "-") || !realpath(output, real_output) ||
	    !realpath(input, real_input))
		return false;
	TEXT_APPEND(real_output, "/");
	TEXT_APPEND(real_input, "/");
	return text_starts(real_output, real_input);
}

int source_run_command(const struct command *command, struct options *options)
{
	const char *path = options->value[OPTION_SYSROOT], *output = options->value[OPTION_OUTPUT];
	struct source source;
	struct stat status;
	struct error error;

	if (would_replace(output, path) || would_replace(output, options->value[OPTION_POLICY]))
		return complain("%s is this command's own input; give --output another name", output);
	/* A bare tree names no node, and what is wrong with one is a finding. */
	if (!path || stat(path, &status) < 0 || (!S_ISREG(status.st_mode) && !holds(path, CAPTURE_MANIFEST)))
		return command->run(options);
	if (!source_open(&source, path, &error))
		return complain("%s", error.text);

	struct options opened = *options;

	/* A capture of it must not get the name back. */
	if (command->options[OPTION_POLICY] && !command->options[OPTION_ANONYMIZE])
		node_place_follow(&source, options_policy(options));
	opened.value[OPTION_SYSROOT] = source.root;
	if (!opened.value[OPTION_NODE])
		opened.value[OPTION_NODE] = source.node;

	int result = command->run(&opened);

	source_close(&source);
	return result;
}
