/*
 * A shortcut is what the program leaves so that the plugin need not start it for the next job like this one: "until
 * this time, and while these reads give these answers, these are a job's files and its record". The program decides
 * all of that. The plugin compares and copies, and starts the program for anything else.
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "util/error.h"

#define SHORTCUT_MAGIC "fabric-check shortcut 1\n"

enum { SHORTCUT_MOST_BYTES = 4 << 20, SHORTCUT_MOST_LANES = 256 };

/* The last items are a record and its public copy. */
enum { SHORTCUT_RECORDS = 2 };

struct shortcut_head {
	char magic[sizeof(SHORTCUT_MAGIC) - 1];
	uint64_t key;	  /* see shortcut_key */
	int64_t until_ms; /* on the monotonic clock */
};

/* Those before SHORTCUT_JOB_FILE are reads of `path` that must give `fingerprint`; see fingerprint.h. */
enum shortcut_kind {
	SHORTCUT_CONTENT, /* its first `most_bytes` */
	SHORTCUT_LINK,
	SHORTCUT_EXISTENCE,
	SHORTCUT_INODE,
	SHORTCUT_LISTING,
	SHORTCUT_TRUSTED_FILE,
	SHORTCUT_JOB_FILE, /* `path` is its name in the job's folder */
	SHORTCUT_SETTINGS, /* the same, for the job's owner alone */
	SHORTCUT_RESULT,
	SHORTCUT_BASELINE,
	SHORTCUT_SAME_BASELINE, /* the job's must be this */
	SHORTCUT_RECORD,	/* a line for the file at `path`, if that is below `most_bytes` and has `mode` */
	SHORTCUT_KINDS
};

struct shortcut_item {
	enum shortcut_kind kind;
	uint32_t lane; /* reads of different lanes may wait side by side; those of lane 0 ask no firmware */
	uint32_t most_bytes, mode;
	uint64_t fingerprint;
	const char *path, *text; /* either may be empty */
	size_t text_bytes;
};

struct shortcut {
	struct shortcut_head head;
	struct shortcut_item *items;
	size_t count;
	uint32_t last_lane;
};

/* `asked` is the plugin's hash of its arguments and the job's variables, which it gives as SHORTCUT_VARIABLE. */
uint64_t shortcut_key(uint64_t asked, const char *program);

/* `command` is "prolog" or "epilog". */
void shortcut_path(const char *folder, const char *node, const char *command, char path[PATH_MAX]);

void shortcut_remove_all(const char *folder, const char *node);

void shortcut_write_head(FILE *stream, uint64_t key, int64_t until_ms);
void shortcut_write_item(FILE *stream, struct shortcut_item item);

/* False unless it is whole, and of this format. Its texts lie in `bytes`. The caller frees shortcut->items. */
bool shortcut_parse(const char *bytes, size_t size, struct shortcut *shortcut);
