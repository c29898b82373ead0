/* What we noted in Slurm: on the job, and in the reasons of the nodes that we drained. */
#include <stdlib.h>
#include <string.h>

#include "policy/after_job.h"
#include "policy/reason.h"
#include "policy/why/clues.h"

/* How long after its job an epilog usually has drained. */
enum { EPILOG_SECONDS = 30 };

static bool is_told(const struct clues *clues, const struct clue *clue)
{
	for (const struct clue *at = clues->items; at < clues->items + clues->count; at++)
		if (at->kind == clue->kind && at->start == clue->start && at->place.node == clue->place.node)
			return true;
	return false;
}

/* From "CODE: MESSAGE", where the message of most codes begins with the port. Returns the message. */
static const char *read_finding(const char *finding, struct clue *clue)
{
	char code[64] = "", first_word[sizeof(clue->place.port)] = "";
	const char *message = finding, *rest;

	text_next_item(&message, ' ', code, sizeof(code));
	code[strcspn(code, ":")] = '\0';
	rest = message;
	text_next_item(&rest, ' ', first_word, sizeof(first_word));
	clue->code = code_named(code);
	clue->name = clue->code == CODE_COUNT ? "finding" : code_table[clue->code].name;
	if (strchr(first_word, ':'))
		TEXT_COPY(clue->place.port, first_word);
	return message;
}

static const struct job_start *start_at(const struct why_job *job, int64_t time)
{
	for (size_t i = job->start_count; i-- > 0;)
		if (time >= job->starts[i].began - CLOCK_SLACK_S)
			return time <= job_start_end(&job->starts[i]) + HOOK_SLACK_S ? &job->starts[i] : NULL;
	return NULL;
}

static void add_finding(struct clues *clues, struct clue clue, const char *finding)
{
	const char *message = read_finding(finding, &clue);

	if (clue.kind != CLUE_FAULT_AT_START)
		clue.kind = clue.code == CODE_RDMA_IDLE	    ? CLUE_RDMA_IDLE
			    : clue.code == CODE_LINK_ERRORS ? CLUE_LINK_ERRORS
							    : CLUE_LINK_FAILED;
	clue.is_severe = clue.kind == CLUE_LINK_ERRORS;
	if (is_told(clues, &clue))
		return;
	if (clue.kind == CLUE_FAULT_AT_START)
		clues_add(clues, clue, "%s had a fault at the start: %s", clue.place.node, finding);
	else
		clues_add(clues, clue, "%s %s", clue.place.node, message);
}

static const char *node_name(const struct why_case *of, const char *noted, struct clues *clues)
{
	const char *node = resolve_host(of->nodes, noted);

	return node ? node : arena_text(&clues->arena, noted);
}

/* The note counts starts from 1. Without the database we know only the last, which was not requeued or held. */
static const struct job_start *noted_start(const struct why_job *job)
{
	const struct job_note *note = &job->note;
	bool was_put_back = text_starts(note->text, "requeued") || text_starts(note->text, "held");
	const struct job_start *start =
		note->start > 0 && (size_t)note->start <= job->start_count ? &job->starts[note->start - 1] : NULL;

	if (was_put_back)
		return start && (job->start_count > 1 || text_equal(start->state, "REQUEUED")) ? start : NULL;
	return start || !job->start_count ? start : &job->starts[job->start_count - 1];
}

static void add_job_note(const struct why_case *of, struct clues *clues)
{
	const struct why_job *job = of->job;
	const struct job_note *note = &job->note;
	const char *why = strstr(note->text, ": ");
	struct clue clue = {text_starts(note->text, "warned") ? CLUE_FAULT_AT_START : CLUE_STOPPED,
			    .source = SOURCE_SLURM};
	char node[LONGEST_NODE_NAME], times[32] = "";

	if (!why)
		return;

	int action_length = (int)(why - note->text);
	const char *finding = why_job_noted_node(job, node);

	why += strlen(": ");
	clue.place.node = finding ? node_name(of, node, clues) : NULL;
	finding = finding ? finding : why;
	read_finding(finding, &clue);
	clue.start = noted_start(job);
	clue.time = clue.start ? clue.start->began : 0;
	if (note->requeues > 1)
		TEXT_FORMAT(times, " (requeue %d)", note->requeues);
	if (clue.kind == CLUE_FAULT_AT_START && clue.place.node && clue.code != CODE_COUNT &&
	    code_table[clue.code].severity == SEVERITY_FAIL)
		add_finding(clues, clue, finding);
	else if (clue.kind == CLUE_STOPPED && (!is_told(clues, &clue) || times[0]))
		clues_add(clues, clue, "the job was %.*s before it began%s, for %s", action_length, note->text,
			  times, why);
}

/* A reason names its job, but not under PrivateData, and not if the health check was first. */
static void add_drain(const struct why_case *of, const struct why_node *node, struct clues *clues)
{
	const struct job_start *start = start_at(of->job, node->reason_time);
	struct reason reason = reason_parse(node->reason);
	const char *ending = strstr(node->reason, " (job ");
	uint32_t id = ending ? (uint32_t)strtoul(ending + strlen(" (job "), NULL, 10) : 0;
	struct clue clue = {CLUE_LINK_FAILED,	      SOURCE_SLURM,
			    .start = start,	      node->reason_time,
			    .place.node = node->name, .node_was_drained = true};
	bool is_its_node = false, is_its_own = why_job_has_id(of->job, id);
	char finding[REASON_BYTES];

	for (size_t i = 0; start && i < start->nodes.count; i++)
		is_its_node |= text_equal(start->nodes.items[i], node->name);
	if (!is_its_node || !after_job_breaks_transfers(reason.code, SEVERITY_FAIL) ||
	    (!is_its_own && node->reason_time > job_start_end(start) + (ending && !id ? EPILOG_SECONDS : 0)))
		return;
	for (const struct clue *at = clues->items; at < clues->items + clues->count; at++)
		if (at->place.node == node->name && at->code == reason.code)
			return;
	if (node->reason_time < job_start_end(start) &&
	    (is_its_own || node->reason_time <= start->began + CLOCK_SLACK_S))
		clue.kind = CLUE_FAULT_AT_START;
	reason_describe(node->reason, finding, sizeof(finding));
	add_finding(clues, clue, finding);
}

static void add_starts(const struct why_job *job, struct clues *clues)
{
	for (const struct job_start *start = job->starts; start < job->starts + job->start_count; start++) {
		struct clue clue = {CLUE_START, SOURCE_SLURM, "start", start, start->ended, .code = CODE_COUNT};
		char which[32] = "the job";

		if (job->start_count > 1)
			TEXT_FORMAT(which, "start %zu", (size_t)(start - job->starts) + 1);
		if (start->state[0] && (job->start_count > 1 ||
					(start->ended && !text_list_holds("COMPLETED FAILED", ' ', start->state))))
			clues_add(clues, clue, "%s on %s %s %s", which, names_fold(&start->nodes, &clues->arena),
				  start->ended ? "ended as" : "is", start->state);
	}
}

void clues_from_slurm(const struct why_case *of, struct clues *clues)
{
	const struct why_job *job = of->job;

	for (const struct epilog_note *at = job->epilog_notes; at < job->epilog_notes + job->epilog_note_count;
	     at++)
		add_finding(clues,
			    (struct clue){CLUE_LINK_FAILED, SOURCE_SLURM, .start = start_at(job, at->time),
					  at->time, .place.node = node_name(of, at->node, clues)},
			    at->finding);
	add_job_note(of, clues);
	for (size_t i = 0; i < of->nodes->count; i++)
		add_drain(of, of->nodes->items[i], clues);
	add_starts(job, clues);
}
