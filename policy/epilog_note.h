/*
 * What epilogs found, in a job's SystemComment in Slurm's database:
 *
 *     fabric-check: cn017: link-flap: mlx5_1:1 went down 1 time during the job @1772395200; cn018: ...
 *
 * The controller takes no update of a job that has ended, and has sent its AdminComment to the database by then. A
 * comment with other text is the site's or a burst buffer's, and stays as it is. sacctmgr may lower its letters.
 */
#pragma once

#include "policy/finding.h"
#include "policy/hosts.h"

enum { MOST_EPILOG_NOTES = 4, EPILOG_COMMENT_BYTES = 2048 };

struct epilog_note {
	char node[LONGEST_NODE_NAME];
	char finding[200]; /* "CODE: MESSAGE" */
	int64_t time;
};

/* Returns how many the comment holds. */
size_t epilog_notes_parse(const char *comment, struct epilog_note notes[MOST_EPILOG_NOTES]);

/* Writes the comment with the note added. False if it has that note already, is full, or is not ours. */
bool epilog_note_add(const char *comment, const struct epilog_note *note, char longer[EPILOG_COMMENT_BYTES]);
