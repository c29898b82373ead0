/* Each check runs in a child, as any path may lie on a hung file system, and sends its notes to the parent. */
#pragma once

#include "controller/installation.h"
#include "policy/policy.h"
#include "util/trust.h"

#define REBUILD "make clean install, with this Slurm's headers"

enum { ANSWER_BYTES = 300 };

/* Our line in plugstack.conf. Without one, the program and the policy are the defaults. */
struct plugin_line {
	bool is_found, is_required;
	char place[PATH_MAX];	     /* FILE:LINE */
	char second_place[PATH_MAX]; /* of another line of ours; or empty */
	char plugin[PATH_MAX];	     /* as Slurm resolves it */
	char arguments[1024];	     /* each after a space */
	char program[PATH_MAX], policy[PATH_MAX];
	char sysroot[PATH_MAX], stray_argument[128]; /* may be empty */
};

struct doctor {
	const char *node;
	struct installation slurm;
	struct plugin_line line;
	bool is_for_slurm_conf;			    /* only the lines for that file are wanted */
	void (*check)(const struct doctor *doctor); /* the one that runs */
	int out;
	unsigned verdicts; /* a bit for each that was given */
};

/* `change` is "FILE: LINE" or a command; NULL where all is well. */
void doctor_note(const struct doctor *doctor, enum verdict verdict, const char *change, const char *format, ...)
	PRINTF_LIKE(4);

/* The same, where the change is a line of slurm.conf. With VERDICT_PASS, it is the site's to choose. */
void doctor_suggest(const struct doctor *doctor, enum verdict verdict, const char *key, const char *value,
		    const char *format, ...) PRINTF_LIKE(5);

/* A change for doctor_note, which lasts until the next call. */
const char *doctor_change(const char *format, ...) PRINTF_LIKE(1);

/* Fills what it finds in the file, and in those that it includes. It may block. */
void plugstack_find(const struct installation *slurm, struct plugin_line *line);

/* Whether the path exists, and only root can change what it leads to. Notes a failure if not. */
bool path_is_trusted(const struct doctor *doctor, const char *path);

/* Is false. */
bool note_untrusted(const struct doctor *doctor, const char *path, const struct distrust *why);

/* All that a trusted program prints. `option` may be NULL. False if it does not end. */
bool ask_program(const char *program, const char *option, char answer[ANSWER_BYTES]);

/* Notes whether the group's UCX, libfabric and DAPL may be loaded, and by whom. */
void middleware_check(const struct doctor *doctor, const struct group *group);

/* Whether one of the hook's scripts calls us, and which file does. */
bool scripts_find_caller(const struct slurm_hook *hook, char caller[PATH_MAX]);

/* Notes whether the hook, which slurm.conf calls `key`, runs our command `name` as it should. */
void scripts_check(const struct doctor *doctor, const struct slurm_hook *hook, const char *key, const char *name,
		   enum verdict if_absent);

void check_plugin(const struct doctor *doctor);
void check_program(const struct doctor *doctor);
void check_policy(const struct doctor *doctor);
void check_folders(const struct doctor *doctor);
void check_site(const struct doctor *doctor);

void check_flags(const struct doctor *doctor);
void check_timeouts(const struct doctor *doctor);
void check_health(const struct doctor *doctor);
void check_memlock(const struct doctor *doctor);
void check_jobs(const struct doctor *doctor);
void check_power(const struct doctor *doctor);

void check_munge(const struct doctor *doctor);
void check_key(const struct doctor *doctor);
void check_link_test(const struct doctor *doctor);
void check_controller(const struct doctor *doctor);
void check_watch(const struct doctor *doctor);
