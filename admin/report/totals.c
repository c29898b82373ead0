/*
 * Adds the records to a report, following each node through time: totals for each node, each code and each step of
 * time. What the filters leave out is not counted.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "admin/report/cables.h"
#include "admin/report/faults.h"
#include "admin/report/timeline.h"
#include "util/array.h"

struct reader {
	struct report *report;
	struct job_tally jobs;
	struct fault_tally faults;
	struct timeline timeline;
	size_t slurm_nodes, distinct;

	struct node_state {
		struct report_node *node;
		bool is_failing, was_drained;
		int64_t out_since, last_failed, back_since;
		size_t out_code;
		char reason[2 * RECORD_TEXT_BYTES + 32];
		struct posted_port port; /* of that reason, unless its label is empty */
	} current;
};

/* Steps of a round length, which start on the local clock's round times. */
static void choose_steps(struct report *report, int64_t earliest)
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

/* A time outside the period belongs to its first or its last step. */
static struct report_step *step_at(struct report *report, int64_t time)
{
	size_t index = (size_t)(MAX(time - report->steps_start, 0) / report->step_s);

	return &report->steps[MIN(index, report->step_count - 1)];
}

static void add_outage(struct report *report, struct report_node *node, size_t code, int64_t from, int64_t to)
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

		step_at(report, from)->lost_s += part_s;
		from += part_s;
	}
}

static void add_fault(struct report *report, struct report_node *node, size_t code, int64_t time)
{
	if (!report_wants(report, node, code, time))
		return;
	node->faults++;
	node->fault_codes[code] = true;
	node->last_fault = time;
	report->totals[code].faults++;
}

static void add_drain(struct report *report, struct report_node *node, size_t code, int64_t time)
{
	if (!report_wants(report, node, code, time))
		return;
	node->drains++;
	report->drains++;
	report->totals[code].drains++;
	step_at(report, time)->drains++;
}

/* A drain that Slurm has and the records lack. */
static void count_unrecorded(struct report *report, struct report_node *node, const struct node_state *state)
{
	if (!node->drain.since)
		return;
	if (node->drain.since >= state->back_since) {
		if (!state->is_failing)
			add_fault(report, node, node->drain.code, node->drain.since);
		add_drain(report, node, node->drain.code, node->drain.since);
	}
	add_outage(report, node, node->drain.code, MAX(node->drain.since, state->back_since), report->now);
}

static const struct posted_port *keep_port(const struct posted_port *port, struct arena *arena)
{
	return port->label[0] ? memcpy(arena_new(arena, 1, sizeof(*port)), port, sizeof(*port)) : NULL;
}

static void finish_node(struct reader *reader)
{
	struct report *report = reader->report;
	struct node_state *state = &reader->current;
	struct report_node *node = state->node;

	if (!node)
		return;
	/* Resumed by hand, at a time that nobody recorded: count what is sure. */
	if (state->out_since)
		add_outage(report, node, state->out_code, state->out_since,
			   report->has_slurm && !node->is_out ? state->last_failed : report->now);
	else
		count_unrecorded(report, node, state);
	if (state->out_since && !report->has_slurm)
		node->drain = (struct node_drain){state->out_since, state->out_code,
						  arena_text(&report->arena, state->reason), false,
						  keep_port(&state->port, &report->arena)};
	faults_finish_node(&reader->faults, node);
	node->has_records = true;
	*state = (struct node_state){0};
}

static int compare_with_name(const void *name, const void *node)
{
	return strcmp(name, ((const struct report_node *)node)->name);
}

static void begin_node(struct reader *reader, const char *name)
{
	struct report *report = reader->report;
	struct report_node *node = reader->slurm_nodes ? bsearch(name, report->nodes, reader->slurm_nodes,
								 sizeof(*node), compare_with_name)
						       : NULL;

	reader->current.node = node ? node : report_add_node(report, name);
}

/* Not a prolog that stopped its job, or one soon after: it may be that of a job which got the node just before the
 * drain. */
static bool shows_node_in_service(const struct record *record, int64_t out_since)
{
	enum { PROLOGS_UNDER_WAY_S = 30 };

	return record->resumed || record->drained ||
	       (record->event == EVENT_PROLOG && record->time - out_since > PROLOGS_UNDER_WAY_S &&
		!record->job_stopped);
}

static struct posted_port port_of(const struct record *record, const struct record_finding *finding)
{
	struct posted_port port = {.since = record->time};

	TEXT_COPY(port.label, finding ? finding->port : "");
	for (size_t i = 0; i < record->port_count; i++)
		if (text_equal(record->ports[i].port, port.label))
			port.cable = record_cable_ends(&record->ports[i].cable);
	return port;
}

/* One fault lasts from a check that fails to one that passes, however many checks see it. */
static void follow_service(struct report *report, struct node_state *state, const struct record *record)
{
	const struct record_finding *worst = record_worst(record);
	size_t code = record_code(record);

	if (state->out_since && shows_node_in_service(record, state->out_since)) {
		add_outage(report, state->node, state->out_code, state->out_since, record->time);
		state->out_since = 0;
		state->back_since = record->time;
	}
	if (record->verdict == VERDICT_FAIL || record->drained) {
		if (!state->is_failing || (record->drained && state->was_drained)) {
			add_fault(report, state->node, code, record->time);
			state->was_drained = false;
		}
		state->last_failed = record->time;
	}
	state->is_failing = record_leaves_failing(record, state->is_failing);
	if (!record->drained)
		return;
	add_drain(report, state->node, code, record->time);
	state->was_drained = true;
	state->out_since = record->time;
	state->out_code = code;
	state->port = port_of(record, worst);
	TEXT_FORMAT(state->reason, "%s %s", worst ? worst->code : "other", worst ? worst->message : "");
	if (record->job)
		TEXT_APPEND(state->reason, " (job %u)", record->job);
}

static void count_bandwidth(struct report_step *step, const struct record *record)
{
	for (size_t i = 0; i < record->port_count; i++) {
		int kbps = record->ports[i].kbps;

		if (kbps == NOT_KNOWN)
			continue;
		step->least_kbps = step->measurements++ ? MIN(step->least_kbps, kbps) : kbps;
		step->sum_kbps += kbps;
	}
}

static void follow_verdict(struct report_node *node, const struct record *record)
{
	static const enum node_condition conditions[] = {CONDITION_PASS, CONDITION_WARN, CONDITION_FAIL,
							 CONDITION_UNKNOWN};
	const struct record_finding *worst = record_worst(record);

	if (!record_gives_verdict(record) && node->condition != CONDITION_NO_RECORD)
		return;
	node->condition = conditions[record->verdict];
	if (node->condition == CONDITION_FAIL && worst && record_severity(worst) == SEVERITY_DRAIN)
		node->condition = CONDITION_OUT_OF_POLICY;
	node->last_code = record_code(record);
}

static void count_check(struct reader *reader, const struct record *record)
{
	struct report *report = reader->report;
	bool has_finding = false;

	if (!report_wants_job_of(report, record))
		return;
	report->checks++;
	for (size_t i = 0; i < record->finding_count; i++)
		has_finding |= report->filter.codes[code_named(record->findings[i].code)];
	if (!has_finding && (report->filter.code_list || !record->job_stopped))
		return;
	step_at(report, record->time)->failed_checks += record->verdict == VERDICT_FAIL;
	jobs_add_affected(&reader->jobs, record);
	if (record->hidden_job)
		reader->current.node->gaps[GAP_HIDDEN_JOBS] = record->time;
	if (record->verdict == VERDICT_FAIL && !record->mode[0] && !record->job_stopped &&
	    !reader->current.out_since)
		reader->current.node->gaps[GAP_NO_MODE] = record->time;
}

static void follow(void *context, const struct record *record)
{
	struct reader *reader = context;
	struct node_state *state = &reader->current;

	if (!state->node)
		choose_steps(reader->report, reader->timeline.earliest);
	if (!state->node || !text_equal(state->node->name, record->node)) {
		finish_node(reader);
		begin_node(reader, record->node);
	}
	if (record->time == PARTITION_MARK_TIME) {
		state->node->is_selected = true;
		return;
	}
	reader->distinct++;
	follow_service(reader->report, state, record);
	jobs_follow(&reader->jobs, record, (size_t)(state->node - reader->report->nodes));
	faults_follow(&reader->faults, state->node, record);
	cables_follow_record(reader->report, state->node, record);
	period_note_cut(&reader->report->filter.period, &state->node->gaps[GAP_FAILURES_CUT], record->failures_cut);
	period_note_cut(&reader->report->filter.period, &state->node->gaps[GAP_PASSES_CUT], record->passes_cut);
	if (!state->node->is_selected || !period_holds(&reader->report->filter.period, record->time))
		return;
	state->node->has_records_in_period = true;
	follow_verdict(state->node, record);
	report_node_update(state->node, record, &reader->report->arena);
	count_bandwidth(step_at(reader->report, record->time), record);
	count_check(reader, record);
}

bool report_survey(struct report *report, const char *path, struct error *error)
{
	struct reader reader = {.report = report, .slurm_nodes = report->node_count};

	reader.faults = (struct fault_tally){.report = report, .jobs = &reader.jobs};
	reader.timeline = (struct timeline){.marked_partition = report->filter.partition,
					    .visit = follow,
					    .context = &reader,
					    .earliest = report->now};

	bool is_read = timeline_replay(&reader.timeline, path, error);

	if (!reader.current.node)
		choose_steps(report, report->now);
	finish_node(&reader);
	for (size_t i = 0; i < report->node_count; i++)
		if (!report->nodes[i].has_records)
			count_unrecorded(report, &report->nodes[i], &reader.current);
	is_read &= jobs_finish(&reader.jobs, report, error);
	is_read &= faults_finish(&reader.faults, error);
	report->has_records = true;
	report->tally = reader.timeline.tally;
	report->repeated = report->tally.read - reader.distinct;
	return is_read;
}
