/* The fabric lines of the configuration of LBNL Node Health Check: "TARGET || CHECK ARGUMENT...". */
#pragma once

#include <regex.h>

#include "policy/names.h"
#include "policy/policy.h"

struct nhc_target {
	bool is_negated;
	struct hosts *hosts;	       /* where the target lists its nodes */
	const char *glob, *short_glob; /* the second is without its domain, or NULL */
	bool has_domain;
	regex_t *expression;
};

struct nhc_line {
	size_t number;
	const char *text;
	struct nhc_target target;
	const char *device; /* NULL: any */
	int port, rate_mbps;
	const char *firmware; /* in a line that checks nothing else */
	bool is_mount;	      /* of a file system over RDMA, in such a line too */
	const char *why_left; /* NULL if it can be carried over */
	bool has_nodes, is_carried, has_several_rules;
};

/* Starts as {.knows_all_nodes = ...}. */
struct nhc {
	bool knows_all_nodes; /* without that, only targets that list their nodes can be followed */
	struct names nodes;
	struct nhc_line *lines;
	struct nhc_other {
		size_t number;
		const char *text;
	} * others; /* not about the fabric */
	size_t count, other_lines, pieces;
	struct arena arena;
};

bool nhc_add_nodes(struct nhc *nhc, const char *host_list, struct error *error);

bool nhc_read(struct nhc *nhc, const char *path, struct error *error);

/* `node` is NULL for one that no line names. */
bool nhc_line_applies(const struct nhc_line *line, const char *node);

/* `path` is as for draft_write. */
bool nhc_write_policy(struct nhc *nhc, const char *path);
void nhc_free(struct nhc *nhc);
