/* Plots over the report's period, with one mark for each step. */
#include <sys/param.h>

#include "admin/report/html.h"
#include "util/units.h"

enum { WIDTH = 540, HEIGHT = 150, LEFT = 44, RIGHT = 8, TOP = 10, BASE = 126, MOST_TIME_LABELS = 5 };

/* Negative where a step has no value. */
typedef double step_value(const struct report *report, size_t index);

static double nodes_out(const struct report *report, size_t index)
{
	int64_t from = report->steps_start + (int64_t)index * report->step_s;
	int64_t length_s = MIN(from + report->step_s, report->end) - MAX(from, report->start);

	return (double)report->steps[index].lost_s / (double)MAX(length_s, 1);
}

static double drains(const struct report *report, size_t index)
{
	return (double)report->steps[index].drains;
}

static double failed_checks(const struct report *report, size_t index)
{
	return (double)report->steps[index].failed_checks;
}

static double mean_gbps(const struct report *report, size_t index)
{
	const struct report_step *step = &report->steps[index];

	return step->measurements ? in_gbps(step->sum_kbps) / (double)step->measurements : -1;
}

static double least_gbps(const struct report *report, size_t index)
{
	return report->steps[index].measurements ? in_gbps(report->steps[index].least_kbps) : -1;
}

/* A round number whose half is whole. */
static double top_of_axis(const struct report *report, step_value *value)
{
	double most = 0;
	int64_t unit = 1, top = 2;

	for (size_t i = 0; i < report->step_count; i++)
		most = MAX(most, value(report, i));
	for (; (double)top < most; top += 2 * unit)
		if (top == 20 * unit)
			unit *= 10;
	return (double)top;
}

static double step_width(const struct report *report)
{
	return (double)(WIDTH - LEFT - RIGHT) / (double)report->step_count;
}

static struct time_text step_name(const struct report *report, size_t index)
{
	int64_t time = report->steps_start + (int64_t)index * report->step_s;

	/* Noon, so that a change to or from summer time keeps the date. */
	if (report->step_s >= DAY_S)
		return time_as("%Y-%m-%d", time + DAY_S / 2);
	return time_as("%b %d %H:%M", time);
}

static void begin_plot(const struct report *report, const char *title, double top, FILE *out)
{
	fprintf(out, "<svg role=\"img\" aria-label=\"%s\" viewBox=\"0 0 %d %d\">\n", title, WIDTH, HEIGHT);
	for (int i = 0; i <= 2; i++) {
		int y = BASE - i * (BASE - TOP) / 2;

		fprintf(out, "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>", LEFT, WIDTH - RIGHT, y, y);
		fprintf(out, "<text text-anchor=\"end\" x=\"%d\" y=\"%d\">%.0f</text>\n", LEFT - 6, y + 4,
			top * i / 2);
	}
	for (size_t i = 0; i < report->step_count; i += howmany(report->step_count, MOST_TIME_LABELS)) {
		double x = LEFT + (double)i * step_width(report);

		fprintf(out, "<line x1=\"%.1f\" x2=\"%.1f\" y1=\"%d\" y2=\"%d\"/>", x, x, TOP, BASE + 5);
		fprintf(out, "<text text-anchor=\"middle\" x=\"%.1f\" y=\"%d\">%s</text>\n", x, HEIGHT - 5,
			step_name(report, i).text);
	}
}

static void write_bars(const struct report *report, const char *title, const char *colour, step_value *value,
		       FILE *out)
{
	double top = top_of_axis(report, value), width = step_width(report);

	fprintf(out, "<figure class=\"%s\"><figcaption>%s</figcaption>", colour, title);
	begin_plot(report, title, top, out);
	for (size_t i = 0; i < report->step_count; i++) {
		double height = MAX(value(report, i) / top * (BASE - TOP), 1);

		if (value(report, i) > 0)
			fprintf(out,
				"<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>%s: "
				"%.*f</title></rect>\n",
				LEFT + (double)i * width, BASE - height, width - 1, height,
				step_name(report, i).text, value == nodes_out ? 2 : 0, value(report, i));
	}
	fputs("</svg></figure>\n", out);
}

static void write_dots(const struct report *report, const char *colour, step_value *value, double top, FILE *out)
{
	for (size_t i = 0; i < report->step_count; i++)
		if (value(report, i) >= 0)
			fprintf(out,
				"<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%s: %.1f "
				"Gb/s</title></circle>\n",
				colour, LEFT + ((double)i + 0.5) * step_width(report),
				BASE - value(report, i) / top * (BASE - TOP), step_name(report, i).text,
				value(report, i));
}

static void write_bandwidth(const struct report *report, FILE *out)
{
	double top = top_of_axis(report, mean_gbps);
	size_t measurements = 0;

	for (size_t i = 0; i < report->step_count; i++)
		measurements += report->steps[i].measurements;
	if (!measurements)
		return;
	fputs("<figure><figcaption>Gb/s between nodes: the mean in blue, the slowest port in yellow</figcaption>",
	      out);
	begin_plot(report, "Bandwidth", top, out);
	write_dots(report, "warn", least_gbps, top, out);
	write_dots(report, "mean", mean_gbps, top, out);
	fputs("</svg></figure>\n", out);
}

void html_write_plots(const struct report *report, FILE *out)
{
	fprintf(out,
		"<section id=\"plots\"><h2>Over time <small>in steps of %s</small></h2><div class=\"plots\">\n",
		time_span(report->step_s).text);
	write_bars(report, "Nodes drained, on average", "drained", nodes_out, out);
	write_bars(report, "New drains", "drained", drains, out);
	write_bars(report, "Failed checks", "fail", failed_checks, out);
	write_bandwidth(report, out);
	fputs("</div></section>\n", out);
}
