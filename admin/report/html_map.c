/* Every node, by switch and in order of name: named tiles while they are few, then cells. */
#include <sys/param.h>

#include "admin/report/html.h"
#include "admin/report/map_groups.h"

enum { MOST_TILES = 48, GRID_WIDTH = 1000, LABEL_WIDTH = 110, LABEL_HEIGHT = 18, LABEL_BYTES = 15 };
enum { MOST_IN_A_BLOCK = 200, BLOCK_COLUMNS = 20, BLOCK_PITCH = 10 };

static const char *meaning(const struct report *report, enum node_condition condition)
{
	static const char *const meanings[CONDITION_COUNT] = {
		[CONDITION_DRAINED] = "drained",
		[CONDITION_FAIL] = "failing, in service",
		[CONDITION_OUT_OF_POLICY] = "out of policy, in service",
		[CONDITION_WARN] = "warning",
		[CONDITION_UNKNOWN] = "could not tell",
		[CONDITION_OUT] = "out for another reason",
		[CONDITION_PASS] = "passing",
		[CONDITION_NO_RECORD] = "no records",
	};

	return condition == CONDITION_NO_RECORD && !report->has_records ? "in service" : meanings[condition];
}

static void describe(const struct report *report, const struct report_node *node, FILE *out)
{
	fputs(meaning(report, node->condition), out);
	if (node->condition == CONDITION_DRAINED)
		fprintf(out, ": %s", code_name(node->drain.code));
	else if (node->condition <= CONDITION_UNKNOWN)
		fprintf(out, ": %s", code_name(node->last_code));
}

static void write_tiles(const struct report *report, const struct map_group *group, FILE *out)
{
	fputs("<div class=\"tiles\">\n", out);
	for (size_t i = 0; i < group->count; i++) {
		const struct report_node *node = group->places[i].node;

		fprintf(out, "<div class=\"tile %s\"><b>", condition_name(node->condition));
		html_text(out, "%s", node->name);
		fputs("</b><small>", out);
		describe(report, node, out);
		fputs("</small></div>\n", out);
	}
	fputs("</div>\n", out);
}

struct cell {
	size_t x, y, width, height;
};

static void write_cell(const struct report *report, const struct report_node *node, struct cell cell, FILE *out)
{
	fprintf(out, "<rect class=\"%s\" x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%zu\"><title>",
		condition_name(node->condition), cell.x, cell.y, cell.width, cell.height);
	html_text(out, "%s, ", node->name);
	describe(report, node, out);
	fputs("</title></rect>\n", out);
}

/* A round number, so that a cell's name can be counted from its row's. */
static size_t columns_for(size_t count)
{
	return count <= 800 ? 40 : count <= 1500 ? 50 : count <= 5000 ? 100 : 200;
}

static void write_grid(const struct report *report, const struct map_group *group, FILE *out)
{
	size_t columns = columns_for(group->count), pitch = GRID_WIDTH / columns, height = MAX(pitch, 9);
	size_t rows_per_label = height >= LABEL_HEIGHT ? 1 : 5, gap = pitch > 10 ? 2 : 1;

	fprintf(out, "<svg role=\"img\" aria-label=\"Map of the nodes\" viewBox=\"0 -3 %d %zu\">\n",
		LABEL_WIDTH + GRID_WIDTH, howmany(group->count, columns) * height + 6);
	for (size_t i = 0; i < group->count; i++) {
		const struct report_node *node = group->places[i].node;
		size_t row = i / columns, column = i % columns;

		if (column == 0 && row % rows_per_label == 0) {
			fprintf(out, "<text text-anchor=\"end\" x=\"%d\" y=\"%zu\">", LABEL_WIDTH - 8,
				row * height + height / 2 + 4);
			html_text(out, "%.*s", LABEL_BYTES, node->name);
			fputs("</text>\n", out);
		}
		write_cell(report, node,
			   (struct cell){LABEL_WIDTH + column * pitch, row * height, pitch - gap, height - gap},
			   out);
	}
	fprintf(out, "</svg>\n<small>%zu nodes a row. Point at one for its name.</small>\n", columns);
}

static void write_block(const struct report *report, const struct map_group *group, FILE *out)
{
	fprintf(out, "<svg role=\"img\" aria-label=\"The nodes on it\" viewBox=\"0 0 %d %zu\">\n",
		BLOCK_COLUMNS * BLOCK_PITCH, howmany(group->count, BLOCK_COLUMNS) * BLOCK_PITCH);
	for (size_t i = 0; i < group->count; i++)
		write_cell(report, group->places[i].node,
			   (struct cell){i % BLOCK_COLUMNS * BLOCK_PITCH, i / BLOCK_COLUMNS * BLOCK_PITCH,
					 BLOCK_PITCH - 1, BLOCK_PITCH - 1},
			   out);
	fputs("</svg>\n", out);
}

static void write_nodes(const struct report *report, const struct map_group *group, FILE *out)
{
	(report->selected <= MOST_TILES ? write_tiles : write_grid)(report, group, out);
}

static void write_switch(const struct report *report, const struct map_group *group, FILE *out)
{
	bool is_block = report->selected > MOST_TILES && group->count <= MOST_IN_A_BLOCK;

	fprintf(out, "<div class=\"switch%s\"><h3>", is_block ? "" : " wide");
	html_text(out, "%s", group->title[0] ? group->title : "Switch not known");
	fputs("</h3>\n", out);
	(is_block ? write_block : write_nodes)(report, group, out);
	fputs("</div>\n", out);
}

void html_write_map(const struct report *report, FILE *out)
{
	struct arena arena = {0};
	size_t count;
	const struct map_group *groups = map_groups_find(report, &arena, &count);

	fputs("<section id=\"map\"><h2>Nodes</h2>\n<div class=\"legend\">", out);
	for (enum node_condition condition = 0; condition < CONDITION_COUNT; condition++)
		if (report->conditions[condition])
			fprintf(out, "<span><i class=\"%s\"></i>%zu %s</span>", condition_name(condition),
				report->conditions[condition], meaning(report, condition));
	fputs("</div>\n", out);
	if (count && groups->title[0]) {
		fputs("<div class=\"switches\">\n", out);
		for (size_t i = 0; i < count; i++)
			write_switch(report, &groups[i], out);
		fputs("</div>\n", out);
	} else if (count) {
		write_nodes(report, groups, out);
	}
	fputs("</section>\n", out);
	arena_free(&arena);
}
