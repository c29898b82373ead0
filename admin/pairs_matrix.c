#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "admin/cli/table.h"
#include "admin/pairs_view.h"
#include "policy/pairs/summary.h"
#include "util/array.h"
#include "util/units.h"

enum { MOST_MATRIX_NODES = 32 };

static int badness(const struct direction *direction)
{
	return direction->outcome == PROBE_FAILED    ? INT32_MAX
	       : direction->outcome == PROBE_NOT_RUN ? INT32_MAX - 1
						     : -MAX(direction->kbps, 0);
}

static struct transfer worst_rail(const struct pair_check *pair_check, const struct pair_test *pair_test,
				  size_t sender)
{
	size_t worst = 0;

	for (size_t i = 1; i < pair_test->rail_test_count; i++)
		if (badness(&pair_test->rail_tests[i].from[sender]) >
		    badness(&pair_test->rail_tests[worst].from[sender]))
			worst = i;
	return transfer_at(pair_check->members, pair_test, 2 * worst + sender);
}

static void add_cell(struct table *table, const struct direction *direction)
{
	if (!direction)
		table_add(table, ".");
	else if (direction->outcome != PROBE_PASSED)
		table_add(table, direction->outcome == PROBE_FAILED ? "FAIL" : "?");
	else if (direction->kbps < 0)
		table_add(table, "ok");
	else
		table_add(table, "%.3g", in_gbps(direction->kbps));
}

/* Each cell shows the pair's latest test. */
static void print_grid(const struct pair_check *pair_check)
{
	size_t count = pair_check->member_count;
	struct transfer *cells = memory_new(count * count, sizeof(*cells));
	struct table table = {.columns = count + 1};

	for (size_t i = pair_check->first_current; i < pair_check->pair_test_count; i++) {
		const struct pair_test *pair_test = &pair_check->pair_tests[i];

		if (pair_test->kind == PAIR_TEST_VERBS) {
			cells[pair_test->pair.a * count + pair_test->pair.b] = worst_rail(pair_check, pair_test, 0);
			cells[pair_test->pair.b * count + pair_test->pair.a] = worst_rail(pair_check, pair_test, 1);
		}
	}
	puts("\nGb/s on the worst rail, from the row's node to the column's:");
	table_add(&table, " ");
	for (size_t to = 0; to < count; to++)
		table_add(&table, "%s", pair_check->members[to].name);
	for (size_t from = 0; from < count; from++) {
		table_add(&table, "%s", pair_check->members[from].name);
		for (size_t to = 0; to < count; to++)
			add_cell(&table, cells[from * count + to].direction);
	}
	table_print(&table);
	free(cells);
}

/* A grid of many nodes fits no screen, and but for --all is nearly empty. */
static void print_list(const struct pair_check *pair_check)
{
	static const char *const heads[] = {"FROM", "TO", "WORST RAIL", "Gb/s"};
	struct table table = {.columns = COUNT_OF(heads)};

	putchar('\n');
	table_add_row(&table, heads);
	for (size_t i = pair_check->first_current; i < pair_check->pair_test_count; i++) {
		const struct pair_test *pair_test = &pair_check->pair_tests[i];

		for (size_t sender = 0; sender < 2 && pair_test->kind == PAIR_TEST_VERBS; sender++) {
			struct transfer worst = worst_rail(pair_check, pair_test, sender);

			table_add(&table, "%s", worst.from->name);
			table_add(&table, "%s", worst.to->name);
			table_add(&table, "%s", worst.from_rail->label);
			add_cell(&table, worst.direction);
		}
	}
	table_print(&table);
}

void pairs_print_matrix(const struct pair_check *pair_check)
{
	struct summary summary = summary_of(pair_check);
	char line[700];

	summary_describe(&summary, line, sizeof(line));
	printf("%s; %s\n", verdict_name(pairs_verdict(pair_check)), line);
	if (pair_check->pair_test_count)
		(pair_check->member_count <= MOST_MATRIX_NODES ? print_grid : print_list)(pair_check);
	for (const struct node_finding *at = pair_check->node_findings;
	     at < pair_check->node_findings + pair_check->node_finding_count; at++)
		printf("\n%s %s%s%s: %s\n  to do:   %s\n", severity_name(at->finding.severity),
		       code_table[at->finding.code].name, at->member == NO_MEMBER ? "" : " on ",
		       at->member == NO_MEMBER ? "" : pair_check->members[at->member].name, at->finding.message,
		       finding_remedy(&at->finding));
}
