/* A capture to read from: an archive, which is unpacked for as long as it is open, or a folder. */
#pragma once

#include <signal.h>

#include "admin/cli/options.h"

struct source {
	char root[PATH_MAX];	      /* holds sys */
	char node[LONGEST_NODE_NAME]; /* from the manifest, else the folder's name */
	bool has_manifest;
	char scratch[PATH_MAX];
	sigset_t former_signals;
};

bool source_open(struct source *source, const char *path, struct error *error);
void source_close(struct source *source);

/* Whether Slurm could have a node of this name. */
bool node_name_is_valid(const char *name);

/* Runs a command with --sysroot unpacked, and with its node as the default of --node. */
int source_run_command(const struct command *command, struct options *options);

typedef void source_visitor(void *context, const struct source *source);

/*
 * Visits each capture in a folder, or the one that `path` is itself. Returns how many can't be read, and names them
 * on standard error. A folder without any counts as one.
 */
size_t sources_visit(const char *path, source_visitor *visit, void *context);
