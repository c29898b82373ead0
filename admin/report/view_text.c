/* The report on one screen. The host lists of drains, faults and gaps are whole, for pasting; other lists are cut.
 */
#include "admin/report/now.h"
#include "admin/report/sections.h"
#include "admin/report/wording.h"
#include "util/units.h"

enum { MOST_ROWS = 3, LIST_BYTES = 36 };

static void print_if_any(const char *line)
{
	if (line[0])
		puts(line);
}

static void write_line(FILE *out, const char *line)
{
	fprintf(out, "%s\n", line);
}

static void print_cause(const struct report *report, const struct report_cause *cause)
{
	struct sentence pattern = say_pattern(cause), switches = say_switches(cause), ticket = say_ticket(cause);
	char command[COMMAND_BYTES];

	printf("\n%s: %zu node%s, %s%s%s\n", code_name(cause->code), cause->count, plural(cause->count),
	       say_age(report, cause).text, pattern.text[0] ? "; " : "", pattern.text);
	printf("  nodes   %s\n", cause->nodes);
	if (switches.text[0])
		printf("  switch  %s\n", switches.text);
	printf("  reason  %s: %s\n", cause->oldest->name, cause->oldest->drain.reason);
	if (ticket.text[0])
		printf("  cable   %s\n", ticket.text);
	printf("  remedy  %s\n", code_remedy(cause->code));
	if (cause_command(cause, 0, command))
		printf("  try     %s\n", command);
	if (cause->nodes_with_admins_text[0])
		printf("  stays   %s: " SAY_ADMINS_TEXT "\n", cause->nodes_with_admins_text);
}

void report_print_text(const struct report *report)
{
	puts(say_headline(report).text);
	print_if_any(say_sources(report).text);
	print_if_any(say_filters(report).text);
	now_write_lines(report, write_line, stdout);
	for (size_t i = 0; i < report->cause_count; i++)
		print_cause(report, &report->causes[i]);
	if (!report->has_records)
		return;
	printf("\n%s\n", say_records(report).text);
	for (size_t i = 0; i < report->gap_count; i++)
		printf("%s: %s\n", say_gap(&report->gaps[i]).text, report->gaps[i].nodes);
	printf("%zu drain%s, %.1f node-hours lost. %zu job%s affected: %s.\n", report->drains,
	       plural(report->drains), in_hours(report->lost_s), report_jobs_affected(report),
	       plural(report_jobs_affected(report)), say_jobs(report).text);
	print_if_any(say_forecast(report).text);
	for (enum section_name name = SECTION_CONCERNS; name < SECTION_COUNT; name++) {
		struct section section = section_make(report, name, (struct section_limits){MOST_ROWS, LIST_BYTES});

		if (!section.rows) {
			table_free(&section.table);
			continue;
		}
		printf("\n%s", section.title);
		if (section.rows > section.limits.rows)
			printf(" (%d of %zu; --json has all)", MOST_ROWS, section.rows);
		putchar('\n');
		table_print(&section.table);
	}
}
