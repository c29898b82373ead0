#include "admin/report/sections.h"

#include <string.h>

#include "util/units.h"

static void begin(struct section *section, size_t rows, size_t columns, const char *const *head)
{
	section->rows = rows;
	section->table.columns = columns;
	table_add_row(&section->table, head);
}

static void add_list(struct table *table, const char *list, size_t most)
{
	table_add(table, "%.*s%s", (int)most, list, strlen(list) > most ? "..." : "");
}

static bool costs_more(const struct code_total *a, const struct code_total *b)
{
	return a->lost_s != b->lost_s ? a->lost_s > b->lost_s : a->faults > b->faults;
}

static void list_losses(const struct report *report, struct section_limits limits, struct section *section)
{
	size_t order[CODE_PLACES], count = 0;

	for (size_t code = 0; code < CODE_PLACES; code++) {
		const struct code_total *total = &report->totals[code];
		size_t place = count;

		if (!total->faults && !total->drains && !total->lost_s)
			continue;
		for (; place > 0 && costs_more(total, &report->totals[order[place - 1]]); place--)
			order[place] = order[place - 1];
		order[place] = code;
		count++;
	}
	begin(section, count, 4, (const char *[]){"CODE", "FAULTS", "DRAINS", "NODE-HOURS"});
	for (size_t i = 0; i < count && i < limits.rows; i++) {
		table_add(&section->table, "%s", code_name(order[i]));
		table_add(&section->table, "%zu", report->totals[order[i]].faults);
		table_add(&section->table, "%zu", report->totals[order[i]].drains);
		table_add(&section->table, "%.1f", in_hours(report->totals[order[i]].lost_s));
	}
}

static void list_concerns(const struct report *report, struct section_limits limits, struct section *section)
{
	begin(section, report->concern_count, 4, (const char *[]){"VERDICT", "CODE", "COUNT", "NODES"});
	for (size_t i = 0; i < report->concern_count && i < limits.rows; i++) {
		const struct report_concern *concern = &report->concerns[i];

		table_add(&section->table, "%s", condition_name(concern->condition));
		table_add(&section->table, "%s", code_name(concern->code));
		table_add(&section->table, "%zu", concern->count);
		add_list(&section->table, concern->nodes, limits.list_bytes);
	}
}

static void list_offenders(const struct report *report, struct section_limits limits, struct section *section)
{
	begin(section, report->offender_count, 6,
	      (const char *[]){"NODE", "FAULTS", "DRAINS", "HOURS OUT", "LAST FAULT", "CODES"});
	for (size_t i = 0; i < report->offender_count && i < limits.rows; i++) {
		const struct report_node *node = report->offenders[i];
		char codes[512] = "";

		for (size_t code = 0; code < CODE_PLACES; code++)
			if (node->fault_codes[code])
				TEXT_JOIN(codes, ", ", code_name(code));
		table_add(&section->table, "%s", node->name);
		table_add(&section->table, "%zu", node->faults);
		table_add(&section->table, "%zu", node->drains);
		table_add(&section->table, "%.1f", in_hours(node->lost_s));
		table_add(&section->table, "%s", time_of_day(node->last_fault).text);
		add_list(&section->table, codes, limits.list_bytes);
	}
}

static void list_drift(const struct report *report, struct section_limits limits, struct section *section)
{
	const struct report_version *usual = report->versions;

	begin(section, 0, 5, (const char *[]){"PART", "MOST HAVE", "THESE HAVE", "COUNT", "NODES"});
	for (size_t i = 0; i < report->version_count; i++) {
		const struct report_version *version = &report->versions[i];

		if (version->is_usual)
			usual = version;
		if (version->is_usual || section->rows++ >= limits.rows)
			continue;
		table_add(&section->table, "%s%s%s", version->part, version->board_id[0] ? " " : "",
			  version->board_id);
		table_add(&section->table, "%s", usual->version);
		table_add(&section->table, "%s", version->version);
		table_add(&section->table, "%zu", version->count);
		add_list(&section->table, version->nodes, limits.list_bytes);
	}
}

static void list_outliers(const struct report *report, struct section_limits limits, struct section *section)
{
	begin(section, report->outlier_count, 6,
	      (const char *[]){"NODE", "PORT", "Gb/s", "PEERS", "SHARE", "MEASURED"});
	for (size_t i = 0; i < report->outlier_count && i < limits.rows; i++) {
		const struct report_outlier *outlier = &report->outliers[i];

		table_add(&section->table, "%s", outlier->node->name);
		table_add(&section->table, "%s", outlier->port->name);
		table_add(&section->table, "%.1f", in_gbps(outlier->port->kbps));
		table_add(&section->table, "%.1f", in_gbps(outlier->median_kbps));
		table_add(&section->table, "%.0f%%", 100.0 * outlier->port->kbps / outlier->median_kbps);
		table_add(&section->table, "%s", time_of_day(outlier->port->measured).text);
	}
}

struct section section_make(const struct report *report, enum section_name name, struct section_limits limits)
{
	static const struct {
		const char *id, *title, *if_empty;
		void (*list)(const struct report *report, struct section_limits limits, struct section *section);
	} kinds[SECTION_COUNT] = {
		[SECTION_LOSSES] = {"losses", "Losses by cause", "No node had a fault.", list_losses},
		[SECTION_CONCERNS] = {"concerns", "In service, but not passing",
				      "No node in service has a finding.", list_concerns},
		[SECTION_OFFENDERS] = {"offenders", "Repeat offenders", "No node had two faults.", list_offenders},
		[SECTION_DRIFT] = {"drift", "Firmware and stack drift", "No versions differ.", list_drift},
		[SECTION_OUTLIERS] = {"outliers", "Bandwidth outliers", "No measured port is far below its peers.",
				      list_outliers},
	};
	struct section section = {
		.id = kinds[name].id, .title = kinds[name].title, .if_empty = kinds[name].if_empty};

	kinds[name].list(report, limits, &section);
	return section;
}
