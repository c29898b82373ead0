/* Compares the nodes: which were drained for one cause, and which stand out. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "admin/report/cables.h"
#include "policy/names.h"
#include "util/array.h"

enum { LEAST_TOGETHER = 3, LEAST_FAULTS = 2, LEAST_PEERS = 3 };

typedef const struct report_node *node_pointer;

static int by_name(const void *left, const void *right)
{
	return strverscmp(((node_pointer)left)->name, ((node_pointer)right)->name);
}

static int by_drain(const void *left, const void *right)
{
	node_pointer a = *(const node_pointer *)left, b = *(const node_pointer *)right;

	if (a->drain.code != b->drain.code)
		return ORDER(a->drain.code, b->drain.code);
	return a->drain.since != b->drain.since ? ORDER(a->drain.since, b->drain.since) : by_name(a, b);
}

static int by_size(const void *left, const void *right)
{
	const struct report_cause *a = left, *b = right;

	return a->count != b->count ? ORDER(b->count, a->count) : ORDER(a->code, b->code);
}

static struct report_cause describe_cause(const node_pointer *nodes, size_t count, struct arena *arena)
{
	struct report_cause cause = {.code = nodes[0]->drain.code,
				     .count = count,
				     .members = nodes,
				     .oldest = nodes[0],
				     .newest = nodes[count - 1]};
	struct names names = {0}, with_text = {0};

	for (size_t i = 0, first = 0; i < count; i++) {
		names_add(&names, nodes[i]->name);
		if (nodes[i]->drain.has_admins_text)
			names_add(&with_text, nodes[i]->name);
		while (nodes[i]->drain.since - nodes[first]->drain.since > TOGETHER_S)
			first++;
		cause.together = MAX(cause.together, i - first + 1);
	}
	cables_group_cause(&cause, arena);
	cause.is_one_cause = cause.together >= LEAST_TOGETHER && 2 * cause.together > count;
	cause.nodes = names_fold(&names, arena);
	cause.nodes_with_admins_text = with_text.count ? names_fold(&with_text, arena) : "";
	names_free(&names);
	names_free(&with_text);
	return cause;
}

static void find_causes(struct report *report)
{
	node_pointer *shown = arena_new(&report->arena, report->node_count, sizeof(node_pointer));
	size_t count = 0;

	for (size_t i = 0; i < report->node_count; i++) {
		node_pointer node = &report->nodes[i];

		report->drained += node->drain.since != 0;
		if (node->drain.since && node->is_selected && report->filter.codes[node->drain.code] &&
		    period_holds(&report->filter.period, node->drain.since))
			shown[count++] = node;
	}
	report->drained_shown = count;
	qsort(shown, count, sizeof(node_pointer), by_drain);
	report->causes = arena_new(&report->arena, CODE_PLACES, sizeof(*report->causes));
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && shown[end]->drain.code == shown[first]->drain.code)
			end++;
		report->causes[report->cause_count++] = describe_cause(shown + first, end - first, &report->arena);
	}
	qsort(report->causes, report->cause_count, sizeof(*report->causes), by_size);
}

static void add_concern(struct report *report, enum node_condition condition, size_t code)
{
	struct names names = {0};

	for (node_pointer node = report->nodes; node < report->nodes + report->node_count; node++)
		if (node->is_selected && node->condition == condition && node->last_code == code)
			names_add(&names, node->name);
	if (names.count) {
		const char *folded = names_fold(&names, &report->arena);

		report->concerns[report->concern_count++] =
			(struct report_concern){condition, code, names.count, folded};
	}
	names_free(&names);
}

static void find_concerns(struct report *report)
{
	static const enum node_condition worst_first[] = {CONDITION_FAIL, CONDITION_OUT_OF_POLICY,
							  CONDITION_UNKNOWN, CONDITION_WARN};

	report->concerns =
		arena_new(&report->arena, COUNT_OF(worst_first) * CODE_PLACES, sizeof(*report->concerns));
	for (size_t i = 0; i < COUNT_OF(worst_first); i++)
		for (size_t code = 0; code < CODE_PLACES; code++)
			if (report->filter.codes[code])
				add_concern(report, worst_first[i], code);
}

static void find_losses(struct report *report)
{
	for (size_t code = 0; code < CODE_PLACES; code++) {
		struct code_total *total = &report->totals[code];

		total->code = code;
		if (total->faults || total->drains || total->lost_s)
			report->losses[report->loss_count++] = *total;
	}
}

static void find_forecasts(struct report *report)
{
	for (size_t code = 0; code < CODE_PLACES; code++) {
		struct report_forecast forecast = report->forecast_by_code[code];
		struct names names = {0};

		for (node_pointer node = report->nodes; node < report->nodes + report->node_count; node++)
			if (node->would_drain_codes[code])
				names_add(&names, node->name);
		forecast.code = code;
		forecast.nodes = names.count ? names_fold(&names, &report->arena) : "";
		if (names.count || forecast.stopped_jobs)
			report->forecasts[report->forecast_count++] = forecast;
		names_free(&names);
	}
}

static void find_gaps(struct report *report)
{
	for (enum gap gap = 0; report->has_records && gap < GAP_COUNT; gap++) {
		struct names names = {0};
		int64_t until = 0;

		for (node_pointer node = report->nodes; node < report->nodes + report->node_count; node++) {
			if (!node->is_selected ||
			    (gap == GAP_NO_RECORDS ? node->has_records_in_period : !node->gaps[gap]))
				continue;
			names_add(&names, node->name);
			until = MAX(until, node->gaps[gap]);
		}
		if (names.count) {
			const char *folded = names_fold(&names, &report->arena);

			report->gaps[report->gap_count++] = (struct report_gap){gap, names.count, folded, until};
		}
		names_free(&names);
	}
}

static int by_faults(const void *left, const void *right)
{
	node_pointer a = *(const node_pointer *)left, b = *(const node_pointer *)right;

	if (a->faults != b->faults)
		return ORDER(b->faults, a->faults);
	return a->lost_s != b->lost_s ? ORDER(b->lost_s, a->lost_s) : by_name(a, b);
}

static void find_offenders(struct report *report)
{
	report->offenders = arena_new(&report->arena, report->node_count, sizeof(node_pointer));
	for (size_t i = 0; i < report->node_count; i++)
		if (report->nodes[i].faults >= LEAST_FAULTS)
			report->offenders[report->offender_count++] = &report->nodes[i];
	qsort(report->offenders, report->offender_count, sizeof(node_pointer), by_faults);
}

static int by_part(const struct report_version *a, const struct report_version *b)
{
	int order = strcmp(a->part, b->part);

	return order ? order : strcmp(a->board_id, b->board_id);
}

static int by_version(const void *left, const void *right)
{
	const struct report_version *a = left, *b = right;

	return by_part(a, b) ? by_part(a, b) : strverscmp(b->version, a->version);
}

static int by_spread(const void *left, const void *right)
{
	const struct report_version *a = left, *b = right;

	return by_part(a, b) || a->count == b->count ? by_version(a, b) : ORDER(b->count, a->count);
}

static void list_version(struct report_version *rows, size_t *count, struct report_version row)
{
	if (row.version[0])
		rows[(*count)++] = row;
}

static void find_drift(struct report *report, size_t port_count)
{
	struct report_version *rows = arena_new(&report->arena, port_count + 4 * report->node_count, sizeof(*rows));
	size_t count = 0, folded = 0;

	for (node_pointer node = report->nodes; node < report->nodes + report->node_count; node++) {
		list_version(rows, &count, (struct report_version){"ofed", "", node->ofed, node->name, 1, false});
		list_version(rows, &count,
			     (struct report_version){"rdma-core", "", node->rdma_core, node->name, 1, false});
		list_version(rows, &count, (struct report_version){"mode", "", node->mode, node->name, 1, false});
		list_version(rows, &count,
			     (struct report_version){"policy", "", node->policy, node->name, 1, false});
		for (size_t j = 0; j < node->port_count; j++)
			list_version(rows, &count,
				     (struct report_version){"firmware", node->ports[j].board_id,
							     node->ports[j].firmware, node->name, 1, false});
	}
	qsort(rows, count, sizeof(*rows), by_version);
	for (size_t first = 0, end = 0; first < count; first = end, folded++) {
		struct names names = {0};

		while (end < count && by_version(&rows[first], &rows[end]) == 0)
			names_add(&names, rows[end++].nodes);
		rows[folded] = rows[first];
		rows[folded].nodes = names_fold(&names, &report->arena);
		rows[folded].count = names.count;
		names_free(&names);
	}
	qsort(rows, folded, sizeof(*rows), by_spread);
	report->versions = arena_new(&report->arena, folded, sizeof(*rows));
	for (size_t i = 0; i < folded; i++) {
		rows[i].is_usual = i == 0 || by_part(&rows[i - 1], &rows[i]);
		if (!rows[i].is_usual || (i + 1 < folded && !by_part(&rows[i], &rows[i + 1])))
			report->versions[report->version_count++] = rows[i];
	}
}

/* Ports should be as fast as one another if they have one name, on one kind of board, in one group. */
static int by_peers(const struct report_outlier *a, const struct report_outlier *b)
{
	int order = strcmp(a->node->group, b->node->group);

	if (!order)
		order = strcmp(a->port->board_id, b->port->board_id);
	return order ? order : strcmp(a->port->name, b->port->name);
}

static int by_speed(const void *left, const void *right)
{
	const struct report_outlier *a = left, *b = right;

	return by_peers(a, b) ? by_peers(a, b) : ORDER(a->port->kbps, b->port->kbps);
}

static int by_shortfall(const void *left, const void *right)
{
	const struct report_outlier *a = left, *b = right;
	int order = ORDER((int64_t)a->port->kbps * b->median_kbps, (int64_t)b->port->kbps * a->median_kbps);

	if (!order)
		order = by_name(a->node, b->node);
	return order ? order : strcmp(a->port->name, b->port->name);
}

static void find_outliers(struct report *report, size_t port_count)
{
	struct report_outlier *all = arena_new(&report->arena, port_count, sizeof(*all));
	size_t count = 0;

	for (size_t i = 0; i < report->node_count; i++)
		for (size_t j = 0; j < report->nodes[i].port_count; j++)
			if (report->nodes[i].ports[j].kbps != NOT_KNOWN)
				all[count++] =
					(struct report_outlier){&report->nodes[i], &report->nodes[i].ports[j], 0};
	qsort(all, count, sizeof(*all), by_speed);
	report->outliers = arena_new(&report->arena, count, sizeof(*all));
	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && by_peers(&all[first], &all[end]) == 0)
			end++;
		for (size_t i = first; end - first >= LEAST_PEERS && i < end; i++) {
			all[i].median_kbps = all[(first + end) / 2].port->kbps;
			if ((int64_t)all[i].port->kbps * 100 < (int64_t)all[i].median_kbps * OUTLIER_PERCENT)
				report->outliers[report->outlier_count++] = all[i];
		}
	}
	qsort(report->outliers, report->outlier_count, sizeof(*all), by_shortfall);
}

void report_conclude(struct report *report)
{
	size_t port_count = 0;

	if (report->node_count)
		qsort(report->nodes, report->node_count, sizeof(*report->nodes), by_name);
	for (size_t i = 0; i < report->node_count; i++) {
		struct report_node *node = &report->nodes[i];

		if (node->drain.since || node->is_out)
			node->condition = node->drain.since ? CONDITION_DRAINED : CONDITION_OUT;
		report->conditions[node->condition] += node->is_selected;
		report->selected += node->is_selected;
		port_count += node->port_count;
	}
	if (!report->has_slurm)
		report->cluster_size = report->node_count;
	find_causes(report);
	find_concerns(report);
	find_losses(report);
	find_forecasts(report);
	find_gaps(report);
	find_offenders(report);
	find_drift(report, port_count);
	find_outliers(report, port_count);
	cables_conclude(report);
	racks_find_strays(report);
}
