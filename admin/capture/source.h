/* A capture to read from: an archive, which is unpacked for as long as it is open, or a folder. */
#pragma once

#include <signal.h>

#include "admin/cli/options.h"

struct source {
	char root[PATH_MAX];	      /* holds sys */
	char node[LONGEST_NODE_NAME]; /* from the manifest, else the folder's name */
	bool has_manifest;
	int64_t taken_s; /* 0 unless the manifest says when */
	char scratch[PATH_MAX];
	sigset_t former_signals;
};

bool source_open(struct source *source, const char *path, struct error *error);
void source_close(struct source *source);

/* Learns only the node and the time, with as little unpacking as that takes, and leaves the source closed. */
bool source_identify(struct source *source, const char *path, struct error *error);

/* Whether the folder is a capture itself. */
bool source_is_tree(const char *folder);

/* Whether Slurm could have a node of this name. */
bool node_name_is_valid(const char *name);

/* Runs a command with --sysroot unpacked, and with its node as the default of --node. */
int source_run_command(const struct command *command, struct options *options);
