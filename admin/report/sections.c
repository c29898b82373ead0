#include "admin/report/sections.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "admin/report/cables.h"
#include "policy/names.h"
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

static void list_faults(const struct report *report, struct section *section)
{
	const struct report_fault *end = report->faults + report->fault_count;

	for (const struct report_fault *first = report->faults, *at = first; first < end; first = at) {
		struct names names = {0};
		int64_t last = 0;

		for (; at < end && report_fault_order(first, at) == 0; at++) {
			names_add(&names, at->node);
			last = MAX(last, at->last);
		}
		add_row(section, "%s\t%s\t%s\t%s\t%zu\t%s", code_name(first->code), severity_name(first->severity),
			first->is_cleared ? "cleared" : "lasts", time_of_day(last).text, (size_t)(at - first),
			names_fold(&names, &section->table.arena));
		names_free(&names);
	}
}

static void list_forecasts(const struct report *report, struct section *section)
{
	for (const struct report_forecast *at = report->forecasts; at < report->forecasts + report->forecast_count;
	     at++)
		add_row(section, "%s\t%zu\t%.1f\t%zu\t%s", code_name(at->code), at->drains, in_hours(at->lost_s),
			at->stopped_jobs, at->nodes);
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

static void list_moves(const struct report *report, struct section *section)
{
	for (const struct report_move *at = report->moves; at < report->moves + report->move_count; at++) {
		const struct port_cable *cable = &at->port->cable;

		add_row(section, "%s\t%s\t%s\t%s\t%zu\t%s", at->node->name, at->port->name,
			cable_end_show(&cable->was).text, cable_end_show(&cable->end).text, cable->moves,
			time_of_day(cable->moved).text);
	}
}

static void list_strays(const struct report *report, struct section *section)
{
	for (size_t i = 0; i < report->stray_count; i++) {
		const struct report_stray *stray = &report->strays[i];

		add_row(section, "%s\t%s\t%s\t%s\t%s to %s", stray->node->name, stray->port->name,
			cable_end_show(&stray->port->cable.end).text, switch_show(stray->usual).text,
			stray->rack_first->name, stray->rack_last->name);
	}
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
		[SECTION_FAULTS] = {"faults", "Every fault of the period", "No check failed.",
				    "CODE\tSEVERITY\tNOW\tLAST SEEN\tCOUNT\tNODES", list_faults},
		[SECTION_FORECAST] = {"forecast", "What mode: enforce would have done",
				      "Nothing more than was done.",
				      "CODE\tDRAINS\tNODE-HOURS\tJOBS STOPPED\tNODES", list_forecasts},
		[SECTION_OFFENDERS] = {"offenders", "Repeat offenders", "No node had two faults.",
				       "NODE\tFAULTS\tDRAINS\tHOURS OUT\tLAST FAULT\tCODES", list_offenders},
		[SECTION_DRIFT] = {"drift", "Firmware and stack drift", "No versions differ.",
				   "PART\tMOST HAVE\tTHESE HAVE\tCOUNT\tNODES", list_drift},
		[SECTION_OUTLIERS] = {"outliers", "Bandwidth outliers", "No measured port is far below its peers.",
				      "NODE\tPORT\tGb/s\tPEERS\tSHARE\tMEASURED", list_outliers},
		[SECTION_MOVES] = {"moves", "Cables that moved", "No cable has moved.",
				   "NODE\tPORT\tFROM\tTO\tMOVES\tSEEN", list_moves},
		[SECTION_STRAYS] = {"strays", "Rails on another leaf than their rack's",
				    "Each rail is on its rack's leaf, where racks can be told.",
				    "NODE\tPORT\tIS ON\tTHE RACK IS ON\tRACK", list_strays},
	};
	struct section section = {.id = kinds[name].id,
				  .title = kinds[name].title,
				  .if_empty = kinds[name].if_empty,
				  .limits = limits};

	/* Sites leave mode: observe on these two, so they hide nothing. */
	if (name == SECTION_FAULTS || name == SECTION_FORECAST)
		section.limits = (struct section_limits){SIZE_MAX, SIZE_MAX};
	add_row(&section, "%s", kinds[name].head);
	section.table.columns = section.table.count;
	section.rows = 0;
	kinds[name].list(report, &section);
	return section;
}
