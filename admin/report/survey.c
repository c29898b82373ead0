/* Adds the records to a report, following each node through time. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "admin/report/ledger.h"
#include "admin/report/timeline.h"

/* A record with this time only says that its node is in the partition. It comes before the node's others. */
enum { MEMBERSHIP_TIME = 0, MOST_PORTS_OF_A_NODE = 256, TEXT_BYTES = 256 };

struct survey {
	struct report *report;
	struct timeline timeline;
	struct sorter jobs;
	size_t slurm_nodes, distinct;
	int64_t earliest;

	struct course {
		struct report_node *node;
		bool is_failing, was_drained;
		int64_t out_since, last_failed, back_since;
		size_t out_code;
		char reason[2 * TEXT_BYTES + 32], group[TEXT_BYTES], ofed[TEXT_BYTES], rdma_core[TEXT_BYTES];
		struct port_course {
			char name[TEXT_BYTES], board_id[TEXT_BYTES], firmware[TEXT_BYTES];
			int kbps;
			int64_t measured;
		} * ports;
		size_t port_count;
	} course;
};

static void note_arrival(void *context, const struct record *record)
{
	struct survey *survey = context;
	const char *partition = survey->report->filter.partition;

	survey->earliest = MIN(survey->earliest, record->time);
	if (partition && text_equal(record->partition, partition))
		timeline_add(&survey->timeline, &(struct record){.node = record->node, .time = MEMBERSHIP_TIME});
}

/* A drain that Slurm has and the records lack. */
static void count_unrecorded(struct report *report, struct report_node *node, const struct course *course)
{
	if (!node->drain.since)
		return;
	if (node->drain.since >= course->back_since) {
		if (!course->is_failing)
			ledger_add_fault(report, node, node->drain.code, node->drain.since);
		ledger_add_drain(report, node, node->drain.code, node->drain.since);
	}
	ledger_add_outage(report, node, node->drain.code, MAX(node->drain.since, course->back_since), report->now);
}

static const char *keep(struct report *report, const char *text)
{
	return text[0] ? arena_text(&report->arena, text) : NULL;
}

static void finish_node(struct survey *survey)
{
	struct report *report = survey->report;
	struct course *course = &survey->course;
	struct report_node *node = course->node;

	if (!node)
		return;
	/* Resumed by hand, at a time that nobody recorded: count what is sure. */
	if (course->out_since)
		ledger_add_outage(report, node, course->out_code, course->out_since,
				  report->has_slurm && !node->is_out ? course->last_failed : report->now);
	else
		count_unrecorded(report, node, course);
	if (course->out_since && !report->has_slurm)
		node->drain = (struct node_drain){course->out_since, course->out_code,
						  arena_text(&report->arena, course->reason)};
	node->has_records = true;
	node->group = arena_text(&report->arena, course->group);
	node->ofed = keep(report, course->ofed);
	node->rdma_core = keep(report, course->rdma_core);
	node->ports = arena_new(&report->arena, course->port_count, sizeof(*node->ports));
	for (size_t i = 0; i < course->port_count; i++) {
		const struct port_course *port = &course->ports[i];

		node->ports[node->port_count++] = (struct node_port){
			arena_text(&report->arena, port->name), arena_text(&report->arena, port->board_id),
			keep(report, port->firmware), port->kbps, port->measured};
	}
	free(course->ports);
	*course = (struct course){0};
}

static int compare_with_name(const void *name, const void *node)
{
	return strcmp(name, ((const struct report_node *)node)->name);
}

static void begin_node(struct survey *survey, const char *name)
{
	struct report *report = survey->report;
	struct report_node *node = survey->slurm_nodes ? bsearch(name, report->nodes, survey->slurm_nodes,
								 sizeof(*node), compare_with_name)
						       : NULL;

	survey->course.node = node ? node : report_add_node(report, name);
}

/* Not a prolog that failed, or one soon after: it may be that of a job which got the node just before the drain. */
static bool shows_node_in_service(const struct record *record, int64_t out_since)
{
	enum { PROLOGS_UNDER_WAY_S = 30 };

	return record->resumed || record->drained ||
	       (record->event == EVENT_PROLOG && record->time - out_since > PROLOGS_UNDER_WAY_S &&
		record->verdict != VERDICT_FAIL && !record->job_stopped);
}

/* One fault lasts from a check that fails to one that passes, however many checks see it. */
static void follow_service(struct report *report, struct course *course, const struct record *record)
{
	const struct record_finding *worst = record_worst(record);
	size_t code = worst ? code_place(worst->code) : CODE_OTHER;

	if (course->out_since && shows_node_in_service(record, course->out_since)) {
		ledger_add_outage(report, course->node, course->out_code, course->out_since, record->time);
		course->out_since = 0;
		course->back_since = record->time;
	}
	if (record->verdict == VERDICT_FAIL || record->drained) {
		if (!course->is_failing || (record->drained && course->was_drained)) {
			ledger_add_fault(report, course->node, code, record->time);
			course->was_drained = false;
		}
		course->is_failing = true;
		course->last_failed = record->time;
	} else if (record->verdict != VERDICT_UNKNOWN && record->event != EVENT_EPILOG) {
		course->is_failing = false;
	}
	if (!record->drained)
		return;
	ledger_add_drain(report, course->node, code, record->time);
	course->was_drained = true;
	course->out_since = record->time;
	course->out_code = code;
	TEXT_FORMAT(course->reason, "%s %s", worst ? worst->code : "other", worst ? worst->message : "");
	if (record->job)
		TEXT_APPEND(course->reason, " (job %u)", record->job);
}

/* A record that lacks a fact leaves the last one standing. */
static void update(char known[TEXT_BYTES], const char *text)
{
	if (text[0] && !text_equal(known, text))
		text_format(known, TEXT_BYTES, "%s", text);
}

static struct port_course *find_port(struct course *course, const char *name)
{
	for (size_t i = 0; i < course->port_count; i++)
		if (text_equal(course->ports[i].name, name))
			return &course->ports[i];
	if (course->port_count == MOST_PORTS_OF_A_NODE)
		return NULL;
	course->ports = memory_grow(course->ports, course->port_count, sizeof(*course->ports));
	course->ports[course->port_count] = (struct port_course){.kbps = NOT_KNOWN};
	update(course->ports[course->port_count].name, name);
	return &course->ports[course->port_count++];
}

static void follow_hardware(struct report *report, struct course *course, const struct record *record)
{
	struct report_step *step = ledger_step_at(report, record->time);

	update(course->group, record->group);
	update(course->ofed, record->ofed);
	update(course->rdma_core, record->rdma_core);
	for (size_t i = 0; i < record->port_count; i++) {
		const struct record_port *seen = &record->ports[i];
		struct port_course *port = find_port(course, seen->port);

		if (!port)
			continue;
		update(port->board_id, seen->board_id);
		update(port->firmware, seen->firmware);
		if (seen->kbps == NOT_KNOWN)
			continue;
		port->kbps = seen->kbps;
		port->measured = record->time;
		step->least_kbps = step->measurements++ ? MIN(step->least_kbps, seen->kbps) : seen->kbps;
		step->sum_kbps += seen->kbps;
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
	node->last_code = worst ? code_place(worst->code) : CODE_OTHER;
}

static void count_check(struct survey *survey, const struct record *record)
{
	struct report *report = survey->report;
	bool has_finding = false;

	if (report->filter.partition && record->partition[0] &&
	    !text_equal(record->partition, report->filter.partition))
		return;
	report->checks++;
	for (size_t i = 0; i < record->finding_count; i++)
		has_finding |= report->filter.codes[code_place(record->findings[i].code)];
	if (!has_finding && (report->filter.code_list || !record->job_stopped))
		return;
	ledger_step_at(report, record->time)->failed_checks += record->verdict == VERDICT_FAIL;
	if (record->job && record->event != EVENT_PAIRS) {
		bool is_hit = record->event == EVENT_EPILOG && record->verdict == VERDICT_FAIL;
		uint8_t entry[sizeof(record->job) + 1];

		memcpy(entry, &record->job, sizeof(record->job));
		entry[sizeof(record->job)] = record->job_stopped ? JOB_STOPPED : is_hit ? JOB_HIT : JOB_WARNED;
		sorter_add(&survey->jobs, entry, sizeof(entry));
	}
}

static void follow(void *context, const struct record *record)
{
	struct survey *survey = context;
	struct course *course = &survey->course;

	if (!course->node || !text_equal(course->node->name, record->node)) {
		finish_node(survey);
		begin_node(survey, record->node);
	}
	if (record->time == MEMBERSHIP_TIME) {
		course->node->is_selected = true;
		return;
	}
	survey->distinct++;
	follow_service(survey->report, course, record);
	if (!course->node->is_selected || !period_holds(&survey->report->filter.period, record->time))
		return;
	follow_verdict(course->node, record);
	follow_hardware(survey->report, course, record);
	count_check(survey, record);
}

struct job_count {
	size_t *fates;
	uint32_t last;
};

/* A job's worst fate comes first. */
static void count_job(void *context, const char *entry, size_t size)
{
	struct job_count *count = context;

	if (memcmp(entry, &count->last, sizeof(count->last)) != 0)
		count->fates[(uint8_t)entry[size - 1]]++;
	memcpy(&count->last, entry, sizeof(count->last));
}

bool report_survey(struct report *report, const char *path, struct error *error)
{
	struct survey survey = {.report = report, .slurm_nodes = report->node_count, .earliest = report->now};

	survey.timeline = (struct timeline){.on_arrival = note_arrival, .context = &survey};

	bool is_read = timeline_read(&survey.timeline, path, error);

	ledger_open(report, survey.earliest);
	is_read &= timeline_replay(&survey.timeline, follow, &survey, error);
	finish_node(&survey);
	for (size_t i = 0; i < report->node_count; i++)
		if (!report->nodes[i].has_records)
			count_unrecorded(report, &report->nodes[i], &survey.course);
	is_read &= sorter_finish(&survey.jobs, count_job, &(struct job_count){report->jobs, 0}, error);
	report->has_records = true;
	report->tally = survey.timeline.tally;
	report->repeated = report->tally.read - survey.distinct;
	return is_read;
}
