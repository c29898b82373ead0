#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "admin/capture/cables.h"
#include "admin/capture/source.h"
#include "admin/capture/tree.h"
#include "admin/cli/commands.h"
#include "admin/cli/complain.h"
#include "util/file.h"
#include "util/new_file.h"

enum { DEFAULT_DEADLINE_SECONDS = 20, MOST_DEADLINE_SECONDS = 600, EXIT_INCOMPLETE = 1 };

/* Not made from the real name, which a list of likely ones would give away. */
static void make_alias(char *alias, size_t size)
{
	uint32_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) != sizeof(number))
		number = (uint32_t)time(NULL) ^ (uint32_t)getpid() << 16;
	text_format(alias, size, "node-%08x", number);
}

static size_t report_unread(const struct tree *tree)
{
	size_t count = tree->denied.count;

	for (size_t i = 0; i < tree->denied.count; i++)
		complain("/%s is not known, as only root may read it; run this as root", tree->denied.items[i]);
	for (size_t i = 0; i < tree->count; i++) {
		if (S_ISFIFO(tree->entries[i].mode)) {
			complain("/%s gave no answer, so the capture lacks what would have been read after it",
				 tree->entries[i].path);
			count++;
		}
	}
	return count;
}

/* Only a file that --output names is replaced. */
static bool deliver(const char *path, const char *node, const char *bytes, size_t size, struct error *error)
{
	char default_path[PATH_MAX];
	struct stat status;

	TEXT_FORMAT(default_path, "%s.tar.gz", node);
	if (!path)
		return file_create(default_path, bytes, size, 0600, error) && puts(default_path) >= 0;
	if (text_equal(path, "-"))
		return isatty(STDOUT_FILENO)
			       ? error_set(error, "an archive is not for a terminal; redirect it")
			       : fwrite(bytes, 1, size, stdout) == size ||
					 error_set(error, "standard output took only part of the archive");
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(error, "%s: not a regular file; --output takes a file's name, or - for a pipe",
				 path);
	return file_replace(path, bytes, size, 0600, error) && puts(path) >= 0;
}

/* A copy keeps its source's time, or it would pass for the node's newest capture. */
static time_t time_taken(const char *sysroot)
{
	struct source source;
	struct error ignored;

	return sysroot && source_identify(&source, sysroot, &ignored) && source.taken_s ? source.taken_s
											: time(NULL);
}

static int write_archive(const struct options *options, const struct tree *tree, const char *node, bool is_faithful)
{
	char manifest[512], date[32];
	bool is_complete = report_unread(tree) == 0 && is_faithful;
	struct error error = {""};
	time_t taken = time_taken(options->value[OPTION_SYSROOT]);
	struct tm parts;
	size_t size;

	strftime(date, sizeof(date), CAPTURE_TIME, gmtime_r(&taken, &parts));
	TEXT_FORMAT(manifest, "format=%d\nnode=%s\nprogram=" VERSION "\ntime=%s\nanonymized=%s\ncomplete=%s\n",
		    CAPTURE_FORMAT, node, date, options->value[OPTION_ANONYMIZE] ? "yes" : "no",
		    is_complete ? "yes" : "no");

	char *bytes = tree_pack(tree, node, manifest, &size, &error);
	bool written = bytes && deliver(options->value[OPTION_OUTPUT], node, bytes, size, &error);

	free(bytes);
	return !written ? complain("%s", error.text) : is_complete ? 0 : EXIT_INCOMPLETE;
}

int command_capture(const struct options *options)
{
	const char *deadline = options->value[OPTION_DEADLINE], *node = options_node(options);
	int64_t seconds = DEFAULT_DEADLINE_SECONDS;
	struct policy *policy = NULL;
	struct tree tree = {0};
	struct source source;
	struct error error;
	char alias[32];

	if (deadline && (!text_to_number(deadline, 10, MOST_DEADLINE_SECONDS, &seconds) || seconds == 0))
		return complain("--deadline: '%s' is no number of seconds from 1 to %d", deadline,
				MOST_DEADLINE_SECONDS);
	if (options->value[OPTION_SYSROOT] && !options->value[OPTION_NODE]) {
		if (!source_identify(&source, options->value[OPTION_SYSROOT], &error))
			return complain("%s", error.text);
		node = source.node;
	}
	if (!node_name_is_valid(node))
		return complain("'%s' is no node's name; give one with --node", node);
	/* A node whose own policy is missing or broken is worth a capture too. */
	if (options->value[OPTION_ANONYMIZE] && !(policy = policy_load(options_policy(options), &error)) &&
	    options->value[OPTION_POLICY])
		return complain("%s", error.text);

	bool is_gathered = tree_gather(&tree, options->value[OPTION_SYSROOT], seconds * 1000, &error);
	bool is_faithful = true;

	if (is_gathered && !options->value[OPTION_SYSROOT])
		tree_add_cables(&tree, node, seconds * 1000);
	if (is_gathered && options->value[OPTION_ANONYMIZE]) {
		is_faithful = tree_anonymize(&tree, options->value[OPTION_SYSROOT], node, policy);
		make_alias(alias, sizeof(alias));
		node = alias;
	}

	int status = is_gathered ? write_archive(options, &tree, node, is_faithful) : complain("%s", error.text);

	tree_free(&tree);
	policy_free(policy);
	return status;
}
