#include "admin/report/sections.h"

#include <stdlib.h>
#include <string.h>

#include "util/units.h"

/* Tabs part the cells, as no text of a report holds one. Beyond the limit a row is only counted. */
static PRINTF_LIKE(2) void add_row(struct section *section, const char *format, ...)
{
	va_list values;

	if (section->rows++ >= section->limits.rows)
		return;
	va_start(values, format);
	char *row = memory_format(format, values);
	va_end(values);

	/* Only the last cell can be a list. */
	for (char *rest = row, *cell; (cell = strsep(&rest, "\t"));)
		if (!rest && strlen(cell) > section->limits.list_bytes)
			table_add(&section->table, "%.*s...", (int)section->limits.list_bytes, cell);
		else
			table_add(&section->table, "%s", cell);
	free(row);
}

static int by_cost(const void *left, const void *right)
{
	const struct code_total *a = left, *b = right;

	if (a->lost_s != b->lost_s)
		return ORDER(b->lost_s, a->lost_s);
	return a->faults != b->faults ? ORDER(b->faults, a->faults) : ORDER(a->code, b->code);
}

static void list_losses(const struct report *report, struct section *section)
{
	struct code_total losses[CODE_PLACES];

	qsort(memcpy(losses, report->losses, sizeof(losses)), report->loss_count, sizeof(*losses), by_cost);
	for (const struct code_total *at = losses; at < losses + report->loss_count; at++)
		add_row(section, "%s\t%zu\t%zu\t%.1f", code_name(at->code), at->faults, at->drains,
			in_hours(at->lost_s));
}

static void list_concerns(const struct report *report, struct section *section)
{
	for (const struct report_concern *at = report->concerns; at < report->concerns + report->concern_count;
	     at++)
		add_row(section, "%s\t%s\t%zu\t%s", condition_name(at->condition), code_name(at->code), at->count,
			at->nodes);
}

static void list_offenders(const struct report *report, struct section *section)
{
	for (size_t i = 0; i < report->offender_count; i++) {
		const struct report_node *node = report->offenders[i];
		char codes[512] = "";

		for (size_t code = 0; code < CODE_PLACES; code++)
			if (node->fault_codes[code])
				TEXT_JOIN(codes, ", ", code_name(code));
		add_row(section, "%s\t%zu\t%zu\t%.1f\t%s\t%s", node->name, node->faults, node->drains,
			in_hours(node->lost_s), time_of_day(node->last_fault).text, codes);
	}
}

static void list_drift(const struct report *report, struct section *section)
{
	const struct report_version *usual = report->versions;

	for (const struct report_version *at = usual; at < report->versions + report->version_count; at++)
		if (at->is_usual)
			usual = at;
		else
			add_row(section, "%s%s%s\t%s\t%s\t%zu\t%s", at->part, at->board_id[0] ? " " : "",
				at->board_id, usual->version, at->version, at->count, at->nodes);
}

static void list_outliers(const struct report *report, struct section *section)
{
	for (const struct report_outlier *at = report->outliers; at < report->outliers + report->outlier_count;
	     at++)
		add_row(section, "%s\t%s\t%.1f\t%.1f\t%.0f%%\t%s", at->node->name, at->port->name,
			in_gbps(at->port->kbps), in_gbps(at->median_kbps), 100.0 * at->port->kbps / at->median_kbps,
			time_of_day(at->port->measured).text);
}

struct section section_make(const struct report *report, enum section_name name, struct section_limits limits)
{
	static const struct {
		const char *id, *title, *if_empty, *head;
		void (*list)(const struct report *report, struct section *section);
	} kinds[SECTION_COUNT] = {
		[SECTION_LOSSES] = {"losses", "Losses by cause", "No node had a fault.",
				    "CODE\tFAULTS\tDRAINS\tNODE-HOURS", list_losses},
		[SECTION_CONCERNS] = {"concerns", "In service, but not passing",
				      "No node in service has a finding.", "VERDICT\tCODE\tCOUNT\tNODES",
				      list_concerns},
		[SECTION_OFFENDERS] = {"offenders", "Repeat offenders", "No node had two faults.",
				       "NODE\tFAULTS\tDRAINS\tHOURS OUT\tLAST FAULT\tCODES", list_offenders},
		[SECTION_DRIFT] = {"drift", "Firmware and stack drift", "No versions differ.",
				   "PART\tMOST HAVE\tTHESE HAVE\tCOUNT\tNODES", list_drift},
		[SECTION_OUTLIERS] = {"outliers", "Bandwidth outliers", "No measured port is far below its peers.",
				      "NODE\tPORT\tGb/s\tPEERS\tSHARE\tMEASURED", list_outliers},
	};
	struct section section = {.id = kinds[name].id,
				  .title = kinds[name].title,
				  .if_empty = kinds[name].if_empty,
				  .limits = limits};

	add_row(&section, "%s", kinds[name].head);
	section.table.columns = section.table.count;
	section.rows = 0;
	kinds[name].list(report, &section);
	return section;
}
