#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "admin/pairs_view.h"
#include "admin/table.h"
#include "policy/pairs/summary.h"
#include "util/array.h"
#include "util/units.h"

enum { MOST_MATRIX_NODES = 32 };

/* The worst rail of a direction's latest meeting. */
struct cell {
	bool is_tested;
	struct leg leg;
	const char *port;
};

static int badness(const struct leg *leg)
{
	return leg->outcome == LEG_FAILED    ? INT32_MAX
	       : leg->outcome == LEG_UNKNOWN ? INT32_MAX - 1
					     : -MAX(leg->kbps, 0);
}

static struct cell cell_of(const struct campaign *campaign, const struct meeting *meeting, int sender)
{
	const struct member *member = &campaign->members[pairing_end(meeting->pair, sender)];
	const struct lane *worst = meeting->lanes;

	for (const struct lane *lane = worst; lane < meeting->lanes + meeting->lane_count; lane++)
		if (badness(&lane->from[sender]) > badness(&worst->from[sender]))
			worst = lane;
	return (struct cell){true, worst->from[sender], member->rails[worst->rail[sender]].label};
}

static void add_cell(struct table *table, const struct cell *cell)
{
	if (!cell->is_tested)
		table_add(table, ".");
	else if (cell->leg.outcome != LEG_PASSED)
		table_add(table, cell->leg.outcome == LEG_FAILED ? "FAIL" : "?");
	else if (cell->leg.kbps < 0)
		table_add(table, "ok");
	else
		table_add(table, "%.3g", in_gbps(cell->leg.kbps));
}

static void print_grid(const struct campaign *campaign)
{
	size_t count = campaign->member_count;
	struct cell *cells = memory_new(count * count, sizeof(*cells));
	struct table table = {.columns = count + 1};

	for (size_t i = campaign->first_current; i < campaign->meeting_count; i++) {
		const struct meeting *meeting = &campaign->meetings[i];

		if (meeting->kind == MEETING_VERBS) {
			cells[meeting->pair.a * count + meeting->pair.b] = cell_of(campaign, meeting, 0);
			cells[meeting->pair.b * count + meeting->pair.a] = cell_of(campaign, meeting, 1);
		}
	}
	puts("\nGb/s on the worst rail, from the row's node to the column's:");
	table_add(&table, " ");
	for (size_t to = 0; to < count; to++)
		table_add(&table, "%s", campaign->members[to].name);
	for (size_t from = 0; from < count; from++) {
		table_add(&table, "%s", campaign->members[from].name);
		for (size_t to = 0; to < count; to++)
			add_cell(&table, &cells[from * count + to]);
	}
	table_print(&table);
	free(cells);
}

/* A grid of many nodes fits no screen, and but for --all is nearly empty. */
static void print_list(const struct campaign *campaign)
{
	static const char *const heads[] = {"FROM", "TO", "WORST RAIL", "Gb/s"};
	struct table table = {.columns = COUNT_OF(heads)};

	putchar('\n');
	table_add_row(&table, heads);
	for (size_t i = campaign->first_current; i < campaign->meeting_count; i++) {
		const struct meeting *meeting = &campaign->meetings[i];

		for (int sender = 0; sender < 2 && meeting->kind == MEETING_VERBS; sender++) {
			struct cell cell = cell_of(campaign, meeting, sender);

			table_add(&table, "%s", campaign->members[pairing_end(meeting->pair, sender)].name);
			table_add(&table, "%s", campaign->members[pairing_end(meeting->pair, !sender)].name);
			table_add(&table, "%s", cell.port);
			add_cell(&table, &cell);
		}
	}
	table_print(&table);
}

void pairs_print_matrix(const struct campaign *campaign, int64_t largest_bytes)
{
	struct summary summary = summary_of(campaign, largest_bytes);
	char line[700];

	summary_describe(&summary, line, sizeof(line));
	printf("%s; %s\n", verdict_name(pairs_verdict(campaign)), line);
	if (campaign->meeting_count)
		(campaign->member_count <= MOST_MATRIX_NODES ? print_grid : print_list)(campaign);
	for (const struct charge *at = campaign->charges; at < campaign->charges + campaign->charge_count; at++)
		printf("\n%s %s%s%s: %s\n  to do:   %s\n", severity_name(at->finding.severity),
		       code_table[at->finding.code].name, at->member == NO_MEMBER ? "" : " on ",
		       at->member == NO_MEMBER ? "" : campaign->members[at->member].name, at->finding.message,
		       finding_remedy(&at->finding));
}
