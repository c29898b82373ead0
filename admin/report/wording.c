#include "admin/report/wording.h"

#include "util/units.h"

struct sentence say_headline(const struct report *report)
{
	struct sentence said;

	TEXT_FORMAT(said.text, "%zu of %zu node%s drained by fabric-check.", report->drained, report->cluster_size,
		    plural(report->cluster_size));
	if (report->has_budget)
		TEXT_APPEND(said.text, " Budget: %zu of %zu left%s.", report_budget_left(report), report->budget,
			    report_budget_left(report) ? "" : ", so the next bad node stays in service");
	return said;
}

struct sentence say_sources(const struct report *report)
{
	struct sentence said = {""};

	if (!report->has_slurm)
		TEXT_FORMAT(said.text,
			    "From the records alone (%s): a node resumed by hand may still show as drained.",
			    report->slurm_problem ? report->slurm_problem : "--no-slurm");
	else if (report->budget_problem)
		TEXT_FORMAT(said.text, "The budget is not known: %s", report->budget_problem);
	if (report->view_problem)
		TEXT_APPEND(said.text, "%sIncidents and waiting jobs are not known: %s", said.text[0] ? " " : "",
			    report->view_problem);
	if (report->copies_problem)
		TEXT_APPEND(said.text, "%sThe copies of records are left out: %s", said.text[0] ? " " : "",
			    report->copies_problem);
	return said;
}

struct sentence say_filters(const struct report *report)
{
	const struct report_filter *filter = &report->filter;
	size_t hidden = report->drained - report->drained_shown;
	struct sentence said = {""};
	char list[512] = "";

	if (filter->period.since > 0)
		TEXT_APPEND(list, ", since %s", time_of_day(filter->period.since).text);
	if (filter->period.until != INT64_MAX)
		TEXT_APPEND(list, ", until %s", time_of_day(filter->period.until).text);
	if (filter->partition)
		TEXT_APPEND(list, ", partition %s", filter->partition);
	if (filter->code_list)
		TEXT_APPEND(list, ", code %s", filter->code_list);
	if (list[0])
		TEXT_FORMAT(said.text, "Only%s.", list + 1);
	if (hidden)
		TEXT_APPEND(said.text, " That leaves out %zu drained node%s.", hidden, plural(hidden));
	return said;
}

struct sentence say_records(const struct report *report)
{
	struct sentence said;

	TEXT_FORMAT(said.text, "%zu check%s from %s to %s", report->checks, plural(report->checks),
		    time_of_day(report->start).text, time_of_day(report->end).text);
	if (report->tally.skipped)
		TEXT_APPEND(said.text, "; %zu torn or unknown record%s skipped", report->tally.skipped,
			    plural(report->tally.skipped));
	if (report->repeated)
		TEXT_APPEND(said.text, "; %zu given twice", report->repeated);
	TEXT_APPEND(said.text, ".");
	return said;
}

struct sentence say_jobs(const struct report *report)
{
	struct sentence said;

	TEXT_FORMAT(said.text, "%zu stopped, %zu ran", report->jobs[JOB_STOPPED],
		    report_jobs_affected(report) - report->jobs[JOB_STOPPED]);
	if (report_jobs_affected(report) > report->jobs[JOB_STOPPED])
		TEXT_APPEND(said.text, " (%zu hit by a new fault, %zu on a failing node, %zu warned)",
			    report->jobs[JOB_HIT], report->jobs[JOB_ON_FAILING_NODE], report->jobs[JOB_WARNED]);
	return said;
}

struct sentence say_forecast(const struct report *report)
{
	const struct report_forecast *forecast = &report->forecast;
	struct sentence said = {""};

	if (!report->has_forecast)
		return said;
	TEXT_FORMAT(said.text,
		    "mode: enforce would have made %zu drain%s, for %.1f node-hours, and stopped up to %zu job%s.",
		    forecast->drains, plural(forecast->drains), in_hours(forecast->lost_s), forecast->stopped_jobs,
		    plural(forecast->stopped_jobs));
	if (report->has_budget && report->most_out_at_once > report->budget)
		TEXT_APPEND(said.text,
			    " But that is %zu node%s at once, and the budget is %zu: the rest would have stayed in "
			    "service, and met more jobs.",
			    report->most_out_at_once, plural(report->most_out_at_once), report->budget);
	else if (report->most_out_at_once > 1)
		TEXT_APPEND(said.text, " That is up to %zu nodes at once.", report->most_out_at_once);
	return said;
}

struct sentence say_gap(const struct report_gap *gap)
{
	static const char *const texts[GAP_COUNT] = {
		[GAP_NO_RECORDS] = "No records in the period",
		[GAP_FAILURES_CUT] = "The figures are too low, as failures are no longer kept",
		[GAP_PASSES_CUT] = "Passes and warnings are no longer kept",
		[GAP_HIDDEN_JOBS] = "A job counts once on each node, as only root's records name jobs",
		[GAP_NO_MODE] = "An earlier release did not record what mode: enforce would have done",
	};
	struct sentence said;

	TEXT_COPY(said.text, texts[gap->gap]);
	if (gap->gap == GAP_FAILURES_CUT || gap->gap == GAP_PASSES_CUT)
		TEXT_APPEND(said.text, " up to %s", time_of_day(gap->until).text);
	TEXT_APPEND(said.text, ", on %zu node%s", gap->count, plural(gap->count));
	return said;
}

struct sentence say_age(const struct report *report, const struct report_cause *cause)
{
	struct time_text oldest = time_span(report->now - cause->oldest->drain.since),
			 newest = time_span(report->now - cause->newest->drain.since);
	struct sentence said;

	if (text_equal(oldest.text, newest.text))
		TEXT_FORMAT(said.text, "for %s", oldest.text);
	else
		TEXT_FORMAT(said.text, "for %s to %s", newest.text, oldest.text);
	TEXT_APPEND(said.text, ", since %s", time_of_day(cause->oldest->drain.since).text);
	return said;
}

struct sentence say_pattern(const struct report_cause *cause)
{
	struct sentence said = {""};

	if (cause->is_one_cause)
		TEXT_FORMAT(said.text, "likely one cause: %s%zu drained within %d minutes",
			    cause->together == cause->count ? "all " : "", cause->together, TOGETHER_S / MINUTE_S);
	else if (cause->count > 1 && cause->together == 1)
		TEXT_COPY(said.text, "drained at different times");
	else if (cause->count > 1)
		TEXT_FORMAT(said.text, "%zu drained within %d minutes", cause->together, TOGETHER_S / MINUTE_S);
	return said;
}

struct sentence say_switches(const struct report_cause *cause)
{
	enum { MOST_NAMED = 4 };
	struct sentence said = {""};
	size_t named = 0, known = 0;

	if (cause->count == 1 || !cause->switch_count)
		return said;
	for (size_t i = 0; i < cause->switch_count; i++) {
		const struct cause_switch *group = &cause->switches[i];

		known += group->count;
		if (i >= MOST_NAMED)
			continue;
		named += group->count;
		TEXT_APPEND(said.text, "%s%s%zu on %s", i ? ", " : "", group->count == cause->count ? "all " : "",
			    group->count, switch_show(&group->at).text);
	}
	if (known > named)
		TEXT_APPEND(said.text, ", %zu on other switches", known - named);
	if (cause->count > known)
		TEXT_APPEND(said.text, ", %zu not known", cause->count - known);
	return said;
}

struct sentence say_ticket(const struct report_cause *cause)
{
	const struct posted_port *port = cause->oldest->drain.port;
	struct sentence said = {""};
	char ticket[TICKET_BYTES] = "";

	if (port)
		ticket_describe(&port->cable, ticket, sizeof(ticket));
	if (ticket[0])
		TEXT_FORMAT(said.text, "%s %s: %s", cause->oldest->name, port->label, ticket);
	return said;
}
