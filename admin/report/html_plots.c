/* Plots over the report's period, with one mark for each step. */
#include <sys/param.h>

#include "admin/report/html.h"
#include "util/units.h"

enum { WIDTH = 540, HEIGHT = 150, LEFT = 44, RIGHT = 8, TOP = 10, BASE = 126, MOST_TIME_LABELS = 5 };

enum series { NODES_OUT, DRAINS, FAILED_CHECKS, MEAN_GBPS, LEAST_GBPS };

/* Negative where a step has no value. */
static double value_of(const struct report *report, enum series series, size_t index)
{
	const struct report_step *step = &report->steps[index];
	int64_t from = report->steps_start + (int64_t)index * report->step_s;
	int64_t length_s = MIN(from + report->step_s, report->end) - MAX(from, report->start);
	const double values[] = {
		[NODES_OUT] = (double)step->lost_s / (double)MAX(length_s, 1),
		[DRAINS] = (double)step->drains,
		[FAILED_CHECKS] = (double)step->failed_checks,
		[MEAN_GBPS] = step->measurements ? in_gbps(step->sum_kbps) / (double)step->measurements : -1,
		[LEAST_GBPS] = step->measurements ? in_gbps(step->least_kbps) : -1,
	};

	return values[series];
}

/* A round number whose half is whole. */
static double top_of_axis(const struct report *report, enum series series)
{
	double most = 0;
	int64_t unit = 1, top = 2;

	for (size_t i = 0; i < report->step_count; i++)
		most = MAX(most, value_of(report, series, i));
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

static void write_bars(const struct report *report, const char *title, const char *colour, enum series series,
		       FILE *out)
{
	double top = top_of_axis(report, series), width = step_width(report);

	fprintf(out, "<figure class=\"%s\"><figcaption>%s</figcaption>", colour, title);
	begin_plot(report, title, top, out);
	for (size_t i = 0; i < report->step_count; i++) {
		double height = MAX(value_of(report, series, i) / top * (BASE - TOP), 1);

		if (value_of(report, series, i) > 0)
			fprintf(out,
				"<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>%s: "
				"%.*f</title></rect>\n",
				LEFT + (double)i * width, BASE - height, width - 1, height,
				step_name(report, i).text, series == NODES_OUT ? 2 : 0,
				value_of(report, series, i));
	}
	fputs("</svg></figure>\n", out);
}

static void write_dots(const struct report *report, const char *colour, enum series series, double top, FILE *out)
{
	for (size_t i = 0; i < report->step_count; i++)
		if (value_of(report, series, i) >= 0)
			fprintf(out,
				"<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%s: %.1f "
				"Gb/s</title></circle>\n",
				colour, LEFT + ((double)i + 0.5) * step_width(report),
				BASE - value_of(report, series, i) / top * (BASE - TOP), step_name(report, i).text,
				value_of(report, series, i));
}

static void write_bandwidth(const struct report *report, FILE *out)
{
	double top = top_of_axis(report, MEAN_GBPS);
	size_t measurements = 0;

	for (size_t i = 0; i < report->step_count; i++)
		measurements += report->steps[i].measurements;
	if (!measurements)
		return;
	fputs("<figure><figcaption>Gb/s between nodes: the mean in blue, the slowest port in yellow</figcaption>",
	      out);
	begin_plot(report, "Bandwidth", top, out);
	write_dots(report, "warn", LEAST_GBPS, top, out);
	write_dots(report, "mean", MEAN_GBPS, top, out);
	fputs("</svg></figure>\n", out);
}

void html_write_plots(const struct report *report, FILE *out)
{
	fprintf(out,
		"<section id=\"plots\"><h2>Over time <small>in steps of %s</small></h2><div class=\"plots\">\n",
		time_span(report->step_s).text);
	write_bars(report, "Nodes drained, on average", "drained", NODES_OUT, out);
	write_bars(report, "New drains", "drained", DRAINS, out);
	write_bars(report, "Failed checks", "fail", FAILED_CHECKS, out);
	write_bandwidth(report, out);
	fputs("</div></section>\n", out);
}
