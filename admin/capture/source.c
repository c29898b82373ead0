#include "admin/capture/source.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admin/capture/tree.h"
#include "admin/cli/complain.h"
#include "policy/names.h"
#include "probe/sysfs.h"
#include "util/file.h"

enum { MOST_MANIFEST_BYTES = 1024 * 1024, OPEN_FOLDERS = 16 };

#define ARCHIVE_NAMES "*.@(tar|tgz|tar.gz|tar.bz2|tar.xz)"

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

static bool is_tree(const char *folder)
{
	return holds(folder, "sys/.") || holds(folder, CAPTURE_MANIFEST);
}

static struct listing list_folder(const char *folder)
{
	return sysfs_list(&(struct sysfs){.root = AT_FDCWD}, "%s", folder);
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

		if (line && text_equal(key, "format"))
			text_to_number(line, 10, INT32_MAX, &format);
		else if (line && text_equal(key, "node") && node_name_is_valid(line))
			TEXT_COPY(source->node, line);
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
	struct listing names = list_folder(source->scratch);

	TEXT_COPY(source->root, source->scratch);
	TEXT_FORMAT(source->node, "%.*s", (int)strcspn(basename(path), "."), basename(path));
	if (names.count == 1 && !is_tree(source->root)) {
		TEXT_APPEND(source->root, "/%s", listing_name(&names, 0));
		TEXT_COPY(source->node, listing_name(&names, 0));
	}
	listing_free(&names);
	return is_tree(source->root) ||
	       error_set(error, "%s: no capture, as it holds neither sys nor NODE/sys", path);
}

static bool find_root(struct source *source, const char *path, struct error *error)
{
	char real[PATH_MAX];
	struct stat status;

	if (stat(path, &status) < 0)
		return error_set(error, "%s: %s", path, strerror(errno));
	if (S_ISREG(status.st_mode))
		return make_scratch(source, error) && tree_unpack(path, source->scratch, error) &&
		       find_unpacked(source, path, error);
	if (!is_tree(path))
		return error_set(error, "%s: no capture, as it is neither an archive nor a folder that holds sys",
				 path);
	TEXT_COPY(source->root, path);
	/* A link's own name counts, but "." and "cn1/" have none. */
	TEXT_COPY(source->node,
		  basename(node_name_is_valid(basename(path)) || !realpath(path, real) ? path : real));
	return true;
}

bool source_open(struct source *source, const char *path, struct error *error)
{
	*source = (struct source){0};
	if (find_root(source, path, error) && read_manifest(source, path, error))
		return true;
	source_close(source);
	return false;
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

int source_run_command(const struct command *command, struct options *options)
{
	const char *path = options->value[OPTION_SYSROOT];
	struct source source;
	struct stat status;
	struct error error;

	/* A bare tree names no node, and what is wrong with one is a finding. */
	if (!path || stat(path, &status) < 0 || (!S_ISREG(status.st_mode) && !holds(path, CAPTURE_MANIFEST)))
		return command->run(options);
	if (!source_open(&source, path, &error))
		return complain("%s", error.text);

	struct options opened = *options;

	opened.value[OPTION_SYSROOT] = source.root;
	if (!opened.value[OPTION_NODE])
		opened.value[OPTION_NODE] = source.node;

	int result = command->run(&opened);

	source_close(&source);
	return result;
}

static bool visit_one(const char *path, source_visitor *visit, void *context, struct names *seen)
{
	struct source source;
	struct error error;
	bool is_read = source_open(&source, path, &error) &&
		       (node_name_is_valid(source.node) ||
			error_set(&error, "%s: '%s' is no node's name; rename the folder", path, source.node));
	char name[LONGEST_NODE_NAME];

	TEXT_COPY(name, source.node);
	if (!is_read)
		complain("left out %s", error.text);
	else if (names_add(seen, text_lower(name)))
		visit(context, &source);
	else
		complain("left out %s: a second capture of %s", path, source.node);
	source_close(&source);
	return is_read;
}

size_t sources_visit(const char *path, source_visitor *visit, void *context)
{
	bool is_one = is_tree(path) || !holds(path, ".");
	struct listing names = is_one ? (struct listing){0} : list_folder(path);
	struct names seen = {0};
	size_t unread = is_one && !visit_one(path, visit, context, &seen);

	for (size_t i = 0; i < names.count; i++) {
		char inner[PATH_MAX];

		TEXT_FORMAT(inner, "%s/%s", path, listing_name(&names, i));
		if (holds(inner, ".") || fnmatch(ARCHIVE_NAMES, inner, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			unread += !visit_one(inner, visit, context, &seen);
	}
	if (seen.count == 0) {
		complain("%s holds no capture that can be read", path);
		unread += !unread;
	}
	listing_free(&names);
	names_free(&seen);
	return unread;
}
