/* The text of a policy as it is written. Whatever a device or a user said stays text within it. */
#pragma once

#include <stdio.h>

#include "policy/policy.h"

#define MTU_IS_A_GUESS "a guess: it must not be above active_mtu in ibv_devinfo"

enum { INDENT_OF_GROUP_KEY = 4, INDENT_OF_RULE_KEY = 8 };

struct draft {
	FILE *out;
	char *text;
	size_t size;
};

/* Writes all that comes before the first group. */
void draft_open(struct draft *draft, const char *origin);

/* Loads what has been written so far. NULL, with a message on standard error, if that fails. */
struct policy *draft_load(struct draft *draft);

/* If it loads: to a new file, or to standard output where `path` is NULL or "-". Otherwise it says why not. */
bool draft_write(struct draft *draft, const char *path);
void draft_free(struct draft *draft);

/* `nodes` is NULL for every other node. */
void draft_group(struct draft *draft, const char *name, const char *nodes);

/* A key of a port rule. The comment may be NULL. */
void draft_key(struct draft *draft, const char *comment, const char *format, ...) PRINTF_LIKE(3);

/* A glob that matches this text, in quotes. */
void draft_literal(struct draft *draft, const char *text);

/* The same for all that starts with it. */
void draft_prefix(struct draft *draft, const char *text);

/* A comment that also goes to standard error. */
void draft_remark(struct draft *draft, int indent, const char *format, ...) PRINTF_LIKE(3);

/* Whether a firmware rule can name exactly this version. */
bool is_plain_version(const char *version);
