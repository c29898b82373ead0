#include "admin/report/faults.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "admin/report/timeline.h"

/* Jobs that start this soon after a drain already had the node. */
enum { STARTED_TOGETHER_S = 2 };

#define STILL_FAILING INT64_MAX

struct __attribute__((packed)) outage_edge {
	uint64_t time;
	bool begins;
	uint64_t number; /* so that the sort drops none as a repeat */
};

static void end_fault(struct fault_tally *tally, const struct report_node *node, size_t code, int64_t end)
{
	const struct period *period = &tally->report->filter.period;
	struct report_fault fault = tally->node.lasting[code], *sum = &tally->node.in_period[code];

	tally->node.lasting[code].times = 0;
	if (!fault.times || end < period->since ||
	    !report_wants(tally->report, node, code, MAX(fault.first, period->since)))
		return;
	*sum = (struct report_fault){.node = node->name,
				     .code = code,
				     .times = sum->times + 1,
				     .severity = MAX(sum->severity, fault.severity),
				     .first = sum->times ? sum->first : fault.first,
				     .last = fault.last,
				     .is_cleared = end != STILL_FAILING};
}

/* A check that left something unknown may not have looked at the fault. */
static void follow_codes(struct fault_tally *tally, const struct report_node *node, const struct record *record)
{
	enum severity seen[CODE_PLACES] = {0};
	bool has_looked = record->event != EVENT_EPILOG && record->verdict != VERDICT_UNKNOWN;

	for (const struct record_finding *at = record->findings; at < record->findings + record->finding_count;
	     at++) {
		if (at->is_shared)
			continue;
		seen[code_named(at->code)] = MAX(seen[code_named(at->code)], record_severity(at));
		has_looked &= record_severity(at) != SEVERITY_UNKNOWN;
	}
	if (record->verdict == VERDICT_FAIL && seen[record_code(record)] < SEVERITY_DRAIN)
		seen[record_code(record)] = SEVERITY_FAIL;
	for (size_t code = 0; code < CODE_PLACES; code++) {
		struct report_fault *fault = &tally->node.lasting[code];

		if (seen[code] >= SEVERITY_DRAIN) {
			if (!fault->times)
				*fault = (struct report_fault){.times = 1, .first = record->time};
			fault->severity = MAX(fault->severity, seen[code]);
			fault->last = record->time;
		} else if (fault->times && has_looked) {
			end_fault(tally, node, code, record->time);
		}
	}
}

static void end_outage(struct fault_tally *tally, struct report_node *node, int64_t end)
{
	struct report *report = tally->report;
	int64_t since = tally->node.would_be_out_since, from = MAX(since, report->start),
		to = MIN(end, report->end);
	size_t code = tally->node.out_code;

	tally->node.would_be_out_since = 0;
	if (!since || from > to || !report_wants(report, node, code, from))
		return;
	node->would_drain_codes[code] = true;
	report->forecast.drains += since == from;
	report->forecast_by_code[code].drains += since == from;
	report->forecast.lost_s += to - from;
	report->forecast_by_code[code].lost_s += to - from;
	sorter_add(&tally->outages, &(struct outage_edge){htobe64((uint64_t)from), true, ++tally->outage_count},
		   sizeof(struct outage_edge));
	sorter_add(&tally->outages,
		   &(struct outage_edge){htobe64((uint64_t)MAX(to, from + 1)), false, tally->outage_count},
		   sizeof(struct outage_edge));
}

static void follow_forecast(struct fault_tally *tally, struct report_node *node, const struct record *record)
{
	struct report *report = tally->report;
	struct node_faults *state = &tally->node;
	bool is_enforced = text_equal(record->mode, mode_names[MODE_ENFORCE]);

	if (is_enforced || !record_leaves_failing(record, true))
		end_outage(tally, node, record->time);
	if (is_enforced || !record->mode[0])
		return;
	report->has_forecast |= node->is_selected && period_holds(&report->filter.period, record->time);
	if (record->would_drain && !state->would_be_out_since) {
		state->would_be_out_since = record->time;
		state->out_code = record_code(record);
	}
	if (state->would_be_out_since && record->time - state->would_be_out_since > STARTED_TOGETHER_S)
		return;

	/* A shared finding can stop a job too. */
	size_t code = !record_worst(record) && record->finding_count ? code_named(record->findings[0].code)
								     : record_code(record);

	if (record->would_stop_job && report_wants(report, node, code, record->time) &&
	    report_wants_job_of(report, record))
		jobs_add_would_stop(tally->jobs, code);
}

void faults_follow(struct fault_tally *tally, struct report_node *node, const struct record *record)
{
	follow_codes(tally, node, record);
	follow_forecast(tally, node, record);
}

void faults_finish_node(struct fault_tally *tally, struct report_node *node)
{
	struct report *report = tally->report;

	end_outage(tally, node, report->now);
	for (size_t code = 0; code < CODE_PLACES; code++) {
		end_fault(tally, node, code, STILL_FAILING);
		if (!tally->node.in_period[code].times)
			continue;
		report->faults = memory_grow(report->faults, report->fault_count, sizeof(*report->faults));
		report->faults[report->fault_count++] = tally->node.in_period[code];
	}
	tally->node = (struct node_faults){0};
}

int report_fault_order(const struct report_fault *a, const struct report_fault *b)
{
	if (a->is_cleared != b->is_cleared)
		return ORDER(a->is_cleared, b->is_cleared);
	return a->severity != b->severity ? ORDER(b->severity, a->severity) : ORDER(a->code, b->code);
}

static int by_kind_and_node(const void *left, const void *right)
{
	const struct report_fault *a = left, *b = right;

	return report_fault_order(a, b) ? report_fault_order(a, b) : strverscmp(a->node, b->node);
}

struct nodes_out {
	size_t now, most;
};

static void count_edge(void *context, const char *bytes, size_t size)
{
	struct nodes_out *out = context;

	(void)size;
	if (bytes[offsetof(struct outage_edge, begins)])
		out->now++;
	else
		out->now--;
	out->most = MAX(out->most, out->now);
}

bool faults_finish(struct fault_tally *tally, struct error *error)
{
	struct report *report = tally->report;
	struct nodes_out out = {0};
	bool is_counted = sorter_finish(&tally->outages, count_edge, &out, error);

	report->most_out_at_once = out.most;
	if (report->fault_count)
		qsort(report->faults, report->fault_count, sizeof(*report->faults), by_kind_and_node);
	return is_counted;
}
