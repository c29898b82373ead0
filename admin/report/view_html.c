#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "admin/report/html.h"
#include "admin/report/now.h"
#include "admin/report/sections.h"
#include "util/units.h"

enum { OPEN_ROWS = 8, MOST_ROWS = 500, LIST_BYTES = 400 };

void html_text(FILE *out, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *text = memory_format(format, values);
	va_end(values);

	for (const char *at = text_clean(text); *at; at++)
		fprintf(out, strchr("<>&\"'", *at) ? "&#%d;" : "%c", *at);
	free(text);
}

static void write_paragraph(FILE *out, const char *class, const char *text)
{
	if (!text[0])
		return;
	fprintf(out, "<p class=\"%s\">", class);
	html_text(out, "%s", text);
	fputs("</p>\n", out);
}

static void write_figures(const struct report *report, FILE *out)
{
	fputs("<div class=\"figures\">\n", out);
	fprintf(out,
		"<div class=\"figure\" id=\"drained\"><b>%zu</b>drained now<small>%zu cause%s "
		"below</small></div>\n",
		report->drained, report->cause_count, plural(report->cause_count));
	if (report->has_budget)
		fprintf(out,
			"<div class=\"figure\" id=\"budget\"><b>%zu</b>left in the budget<small>of "
			"%zu</small></div>\n",
			report_budget_left(report), report->budget);
	if (report->has_records) {
		fprintf(out,
			"<div class=\"figure\" id=\"lost\"><b>%.1f</b>node-hours lost<small>%zu "
			"drain%s</small></div>\n",
			in_hours(report->lost_s), report->drains, plural(report->drains));
		fprintf(out, "<div class=\"figure\" id=\"jobs\"><b>%zu</b>job%s affected<small>%s</small></div>\n",
			report_jobs_affected(report), plural(report_jobs_affected(report)), say_jobs(report).text);
	}
	fputs("</div>\n", out);
}

static void write_term(FILE *out, const char *term, const char *text)
{
	if (!text[0])
		return;
	fprintf(out, "</dd><dt>%s</dt><dd>", term);
	html_text(out, "%s", text);
}

static void write_commands(const struct report_cause *cause, FILE *out)
{
	char command[COMMAND_BYTES];

	for (size_t i = 0; cause_command(cause, i, command); i++) {
		fputs(i ? "<br><code>" : "</dd><dt>Try</dt><dd><code>", out);
		html_text(out, "%s", command);
		fputs("</code>", out);
	}
}

static void write_cause(const struct report *report, const struct report_cause *cause, FILE *out)
{
	struct sentence pattern = say_pattern(cause);

	fprintf(out, "<article><h3>%s <span>%zu node%s, %s</span>", code_name(cause->code), cause->count,
		plural(cause->count), say_age(report, cause).text);
	if (pattern.text[0])
		fprintf(out, cause->is_one_cause ? " <mark>%s</mark>" : "<span>; %s</span>", pattern.text);
	fputs("</h3><dl><dt>Nodes</dt><dd><code class=\"hosts\">", out);
	html_text(out, "%s", cause->nodes);
	fputs("</code>", out);
	write_term(out, "Switch", say_switches(cause).text);
	fputs("</dd><dt>Reason</dt><dd>", out);
	html_text(out, "%s: %s", cause->oldest->name, cause->oldest->drain.reason);
	write_term(out, "Cable", say_ticket(cause).text);
	write_term(out, "Remedy", code_remedy(cause->code));
	write_commands(cause, out);
	if (cause->nodes_with_admins_text[0]) {
		fputs("</dd><dt>Stays</dt><dd>", out);
		html_text(out, "%s: " SAY_ADMINS_TEXT, cause->nodes_with_admins_text);
	}
	fputs("</dd></dl></article>\n", out);
}

static void write_row(const struct table *table, size_t row, FILE *out)
{
	fputs("<tr>", out);
	for (size_t i = 0; i < table->columns; i++) {
		fputs(row ? "<td>" : "<th>", out);
		html_text(out, "%s", table->cells[row * table->columns + i]);
		fputs(row ? "</td>" : "</th>", out);
	}
	fputs("</tr>\n", out);
}

static void write_table(const struct table *table, size_t first, size_t last, FILE *out)
{
	fputs("<table>", out);
	write_row(table, 0, out);
	for (size_t row = first; row <= last && row < table->count / table->columns; row++)
		write_row(table, row, out);
	fputs("</table>\n", out);
}

static void write_section(const struct report *report, enum section_name name, FILE *out)
{
	struct section section = section_make(report, name, (struct section_limits){MOST_ROWS, LIST_BYTES});

	fprintf(out, "<section id=\"%s\"><h2>%s</h2>\n", section.id, section.title);
	if (section.rows)
		write_table(&section.table, 1, OPEN_ROWS, out);
	else
		write_paragraph(out, "soft", section.if_empty);
	if (section.rows > OPEN_ROWS) {
		fprintf(out, "<details><summary>%zu more</summary>", section.rows - OPEN_ROWS);
		write_table(&section.table, OPEN_ROWS + 1, MOST_ROWS, out);
		if (section.rows > MOST_ROWS)
			write_paragraph(out, "soft", "The rest are in fabric-check report --json.");
		fputs("</details>", out);
	}
	fputs("</section>\n", out);
	table_free(&section.table);
}

/* An empty section says that all is well, which takes the facts to tell. */
static bool is_worth_a_section(const struct report *report, enum section_name name)
{
	if (name == SECTION_MOVES || name == SECTION_STRAYS)
		return report->knows_cables;
	return name != SECTION_FORECAST || report->has_forecast;
}

static void write_note(FILE *out, const char *text)
{
	write_paragraph(out, "note", text);
}

void report_write_html(const struct report *report, FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
	      "'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
	      "<title>fabric-check report</title>\n",
	      out);
	html_write_style(out);
	fprintf(out, "</head><body>\n<h1>%s</h1>\n<p class=\"soft\">", say_headline(report).text);
	html_text(out, "As of %s. %s", time_as("%Y-%m-%d %H:%M %Z", report->now).text,
		  report->has_records ? say_records(report).text : "From Slurm alone: --records adds the past.");
	fputs("</p>\n", out);
	write_paragraph(out, "note", say_sources(report).text);
	write_paragraph(out, "note", say_filters(report).text);
	now_write_lines(report, write_note, out);
	for (size_t i = 0; i < report->gap_count; i++) {
		fputs("<p class=\"note\">", out);
		html_text(out, "%s: %s", say_gap(&report->gaps[i]).text, report->gaps[i].nodes);
		fputs("</p>\n", out);
	}
	write_paragraph(out, "note", say_forecast(report).text);
	write_figures(report, out);
	if (report->cause_count) {
		fputs("<section id=\"causes\"><h2>Drained now, by cause</h2>\n", out);
		for (size_t i = 0; i < report->cause_count; i++)
			write_cause(report, &report->causes[i], out);
		fputs("</section>\n", out);
	}
	html_write_map(report, out);
	if (report->has_records) {
		html_write_plots(report, out);
		for (enum section_name name = 0; name < SECTION_COUNT; name++)
			if (is_worth_a_section(report, name))
				write_section(report, name, out);
	}
	fputs("</body></html>\n", out);
}
