/*
 * Sorts nodes into sets by the lines that apply to them. Each node walks down a tree, one branch for each such
 * line, so a line costs only the nodes that it may match.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "admin/policy/nhc.h"

enum { MOST_BRANCHES = 1000000, ROOT = 0 };

/* A set of lines: its parent's, and one more. */
struct branch {
	uint32_t parent, depth, last_child;
	uint32_t set; /* one more than its place among the sets, once a node has ended here */
	struct nhc_line *line;
	bool has_links;
};

struct sorting {
	const struct names *nodes;
	size_t *by_text; /* the nodes' places, so that those with one prefix lie together */
	size_t count;	 /* one more than the nodes, if the last stands for those that no line names */
	uint32_t *at;	 /* each node's branch */
	const struct nhc_line **spared_by;
	struct branch *branches;
	uint32_t branch_count;
	struct nhc_line *line;
};

bool nhc_line_is_link(const struct nhc_line *line)
{
	return !line->firmware && !line->is_mount;
}

static void apply_line(struct sorting *sorting, size_t node)
{
	uint32_t from = sorting->at[node];
	struct branch parent = sorting->branches[from];

	if (parent.line == sorting->line)
		return;
	if (parent.last_child == ROOT || sorting->branches[parent.last_child].line != sorting->line) {
		sorting->branches = memory_grow(sorting->branches, sorting->branch_count, sizeof(parent));
		sorting->branches[sorting->branch_count] =
			(struct branch){from, parent.depth + 1, .line = sorting->line,
					.has_links = parent.has_links || nhc_line_is_link(sorting->line)};
		sorting->branches[from].last_child = sorting->branch_count++;
	}
	sorting->at[node] = sorting->branches[from].last_child;
	sorting->line->has_nodes = true;
}

static void on_match(void *context, size_t node)
{
	struct sorting *sorting = context;

	if (sorting->line->target.is_negated)
		sorting->spared_by[node] = sorting->line;
	else
		apply_line(sorting, node);
}

static bool pattern_matches(const struct nhc_target *target, const char *node)
{
	if (target->expression)
		return regexec(target->expression, node, 0, NULL, 0) == 0;
	return fnmatch(target->glob, node, FNM_CASEFOLD) == 0 ||
	       (target->short_glob && fnmatch(target->short_glob, node, FNM_CASEFOLD) == 0);
}

static void match_pattern(struct sorting *sorting, const struct nhc_target *target)
{
	char *const *names = sorting->nodes->items;
	size_t first = 0, count = sorting->nodes->count;

	for (size_t end = count; first < end;) {
		size_t middle = (first + end) / 2;

		if (strcmp(names[sorting->by_text[middle]], target->prefix) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	for (size_t i = first; i < count && text_starts(names[sorting->by_text[i]], target->prefix); i++)
		if (pattern_matches(target, names[sorting->by_text[i]]))
			on_match(sorting, sorting->by_text[i]);
	if (sorting->count > count && target->glob && fnmatch(target->glob, "", 0) == 0)
		on_match(sorting, count);
}

static void follow_line(struct sorting *sorting, struct nhc_line *line)
{
	sorting->line = line;
	if (line->target.hosts)
		names_visit_among(sorting->nodes, line->target.hosts, on_match, sorting);
	else
		match_pattern(sorting, &line->target);
	for (size_t node = 0; line->target.is_negated && node < sorting->count; node++)
		if (sorting->spared_by[node] != line)
			apply_line(sorting, node);
}

static struct nhc_set *set_of(struct sorting *sorting, size_t node, struct nhc_sets *sets)
{
	struct branch *end = &sorting->branches[sorting->at[node]];

	if (!end->has_links)
		end = &sorting->branches[ROOT];
	if (!end->set) {
		struct nhc_set set = {memory_new(end->depth + 1, sizeof(struct nhc_line *)), .count = end->depth};

		for (const struct branch *at = end; at->depth; at = &sorting->branches[at->parent])
			set.lines[at->depth - 1] = at->line;
		sets->items = memory_grow(sets->items, sets->count, sizeof(set));
		sets->items[sets->count++] = set;
		end->set = (uint32_t)sets->count;
	}
	return &sets->items[end->set - 1];
}

static int by_text(const void *left, const void *right, void *names)
{
	return strcmp(((char **)names)[*(const size_t *)left], ((char **)names)[*(const size_t *)right]);
}

bool nhc_sets_find(struct nhc *nhc, struct nhc_sets *sets, struct error *error)
{
	size_t named = nhc->nodes.count, lines = 0;
	struct sorting sorting = {
		.nodes = &nhc->nodes,
		.by_text = arena_new(&nhc->arena, named + 1, sizeof(size_t)),
		.count = named + !nhc->knows_all_nodes,
		.at = arena_new(&nhc->arena, named + 1, sizeof(uint32_t)),
		.spared_by = arena_new(&nhc->arena, named + 1, sizeof(struct nhc_line *)),
		.branches = memory_new(1, sizeof(struct branch)),
		.branch_count = 1,
	};

	*sets = (struct nhc_sets){0};
	for (size_t i = 0; i < named; i++)
		sorting.by_text[i] = i;
	qsort_r(sorting.by_text, named, sizeof(size_t), by_text, nhc->nodes.items);
	for (size_t i = 0; i < nhc->count && sorting.branch_count <= MOST_BRANCHES; i++)
		if (!nhc->lines[i].why_left)
			follow_line(&sorting, &nhc->lines[i]);
	for (size_t node = 0; node < sorting.count && lines <= MOST_BRANCHES; node++) {
		size_t before = sets->count;
		struct nhc_set *set = set_of(&sorting, node, sets);

		lines += sets->count > before ? set->count : 0;
		if (node < named)
			names_append(&set->nodes, nhc->nodes.items[node]);
		else
			set->is_the_rest = true;
	}
	free(sorting.branches);
	return (lines <= MOST_BRANCHES && sorting.branch_count <= MOST_BRANCHES) ||
	       error_set(error, "its groups would have more than the limit of %d lines in all", MOST_BRANCHES);
}

void nhc_sets_free(struct nhc_sets *sets)
{
	for (size_t i = 0; i < sets->count; i++) {
		free(sets->items[i].lines);
		names_free(&sets->items[i].nodes);
	}
	free(sets->items);
}
