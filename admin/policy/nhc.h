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
	const char *prefix; /* of every name that a glob or expression matches, in lower case */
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
	const struct nhc_set *last_carried_to; /* of a firmware line */
	bool some_group_lacks_it;
};

/* Starts as {.knows_all_nodes = ...}. */
struct nhc {
	bool knows_all_nodes; /* without that, only targets that list their nodes can be followed */
	struct names nodes;   /* sorted once the file is read */
	void *node_tree;      /* the same names, for tsearch */
	struct nhc_line *lines;
	struct nhc_other {
		size_t number;
		const char *text;
	} * others; /* not about the fabric */
	size_t count, other_lines, pieces;
	struct arena arena;
};

void nhc_add_node(struct nhc *nhc, const char *name);
bool nhc_add_nodes(struct nhc *nhc, const char *host_list, struct error *error);

bool nhc_read(struct nhc *nhc, const char *path, struct error *error);

/* Nodes to which the same lines apply. */
struct nhc_set {
	struct nhc_line **lines; /* in the file's order; none unless one of them checks a link */
	size_t count;
	struct names nodes;
	bool is_the_rest;		   /* it also has the nodes that no line names */
	int top_rate_mbps, rail_rate_mbps; /* the second is of the slowest that jobs get */
};

struct nhc_sets {
	struct nhc_set *items; /* in the order of their first nodes */
	size_t count;
};

bool nhc_line_is_link(const struct nhc_line *line);

/* Also sets each line's has_nodes. */
bool nhc_sets_find(struct nhc *nhc, struct nhc_sets *sets, struct error *error);
void nhc_sets_free(struct nhc_sets *sets);

/* `path` is as for draft_write. */
bool nhc_write_policy(struct nhc *nhc, const char *path);
void nhc_free(struct nhc *nhc);
