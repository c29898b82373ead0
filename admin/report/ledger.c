#include "admin/report/ledger.h"

#include <sys/param.h>
#include <time.h>

#include "util/array.h"

/* Steps of a round length, which start on the local clock's round times. */
void ledger_open(struct report *report, int64_t earliest)
{
	static const int lengths_s[] = {MINUTE_S,   5 * MINUTE_S, 15 * MINUTE_S, HOUR_S,
					3 * HOUR_S, 6 * HOUR_S,	  12 * HOUR_S,	 DAY_S};
	struct tm parts = {0};

	for (size_t i = 0; i < report->node_count; i++)
		if (report->nodes[i].drain.since)
			earliest = MIN(earliest, report->nodes[i].drain.since);
	report->end = MIN(report->filter.period.until, report->now);
	report->start = MIN(MAX(report->filter.period.since, earliest), report->end);
	localtime_r(&(time_t){report->start}, &parts);
	for (size_t i = 0; i == 0 || report->step_count > MOST_STEPS; i++) {
		report->step_s = i < COUNT_OF(lengths_s) ? lengths_s[i] : report->step_s * 2;
		report->steps_start =
			report->start - (report->start + parts.tm_gmtoff) % MIN(report->step_s, DAY_S);
		report->step_count = (size_t)(MAX(report->end - report->steps_start - 1, 0) / report->step_s + 1);
	}
}

struct report_step *ledger_step_at(struct report *report, int64_t time)
{
	size_t index = (size_t)(MAX(time - report->steps_start, 0) / report->step_s);

	return &report->steps[MIN(index, report->step_count - 1)];
}

void ledger_add_outage(struct report *report, struct report_node *node, size_t code, int64_t from, int64_t to)
{
	from = MAX(from, report->start);
	to = MIN(to, report->end);
	if (from >= to || !node->is_selected || !report->filter.codes[code])
		return;
	node->lost_s += to - from;
	report->lost_s += to - from;
	report->totals[code].lost_s += to - from;
	while (from < to) {
		int64_t part_s = MIN(to - from, report->step_s - (from - report->steps_start) % report->step_s);

		ledger_step_at(report, from)->lost_s += part_s;
		from += part_s;
	}
}

static bool is_wanted(const struct report *report, const struct report_node *node, size_t code, int64_t time)
{
	return node->is_selected && report->filter.codes[code] && period_holds(&report->filter.period, time);
}

void ledger_add_fault(struct report *report, struct report_node *node, size_t code, int64_t time)
{
	if (!is_wanted(report, node, code, time))
		return;
	node->faults++;
	node->fault_codes[code] = true;
	node->last_fault = time;
	report->totals[code].faults++;
}

void ledger_add_drain(struct report *report, struct report_node *node, size_t code, int64_t time)
{
	if (!is_wanted(report, node, code, time))
		return;
	node->drains++;
	report->drains++;
	report->totals[code].drains++;
	ledger_step_at(report, time)->drains++;
}
