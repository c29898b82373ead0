/* Each check runs in a child, as any path may lie on a hung file system, and sends its notes to the parent. */
#pragma once

#include "controller/installation.h"
#include "policy/policy.h"

/* Our line in plugstack.conf. Without one, the program and the policy are the defaults. */
struct plugin_line {
	bool is_found, is_required;
	char place[PATH_MAX];  /* FILE:LINE */
	char plugin[PATH_MAX]; /* as Slurm resolves it */
	char arguments[1024];  /* each after a space */
	char program[PATH_MAX], policy[PATH_MAX];
	char sysroot[PATH_MAX], stray_argument[128]; /* may be empty */
};

struct doctor {
	const char *node;
	struct installation slurm;
	struct plugin_line line;
	void (*check)(const struct doctor *doctor); /* the one that runs */
	int out;
};

/* `change` is "FILE: LINE" or a command; NULL where all is well. */
void doctor_note(const struct doctor *doctor, enum verdict verdict, const char *change, const char *format, ...)
	PRINTF_LIKE(4);

/* A change for doctor_note, which lasts until the next call. */
const char *doctor_change(const char *format, ...) PRINTF_LIKE(1);

/* Fills what it finds in the file, and in those that it includes. It may block. */
void plugstack_find(const struct installation *slurm, struct plugin_line *line);

/* Whether the path exists, and only root can change what it leads to. Notes a failure if not. */
bool path_is_trusted(const struct doctor *doctor, const char *path);

void check_plugin(const struct doctor *doctor);
void check_program(const struct doctor *doctor);
void check_policy(const struct doctor *doctor);
void check_folders(const struct doctor *doctor);

void check_flags(const struct doctor *doctor);
void check_timeouts(const struct doctor *doctor);
void check_health(const struct doctor *doctor);
void check_memlock(const struct doctor *doctor);

void check_munge(const struct doctor *doctor);
void check_controller(const struct doctor *doctor);
