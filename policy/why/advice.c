#include "policy/why/advice.h"

#include <stdlib.h>
#include <string.h>

#include "policy/logs/meanings.h"

/* A longer list is no use to paste; the JSON has it. */
enum { LONGEST_LIST = 300, MOST_TO_EXCLUDE = 32 };

static void say(struct answer *answer, const char *format, ...) PRINTF_LIKE(2);

static void say(struct answer *answer, const char *format, ...)
{
	va_list values;

	va_start(values, format);

	char *sentence = memory_format(format, values);

	va_end(values);
	TEXT_JOIN(answer->advice, " ", text_clean(sentence));
	free(sentence);
}

static const struct clue *find_kind(const struct answer *answer, enum clue_kind kind)
{
	for (size_t i = 0; i < answer->clues.count; i++)
		if (answer->clues.items[i].kind == kind && answer->clues.items[i].start == answer->start)
			return &answer->clues.items[i];
	return NULL;
}

/* As Slurm has it now, or else as the records left it. */
static bool is_out_of_service(const struct why_case *of, const struct answer *answer, const char *name)
{
	const struct why_node *node = why_nodes_find(of->nodes, name);

	if (node && node->is_known_to_slurm)
		return node->is_out_of_service;
	for (const struct clue *at = answer->clues.items; at < answer->clues.items + answer->clues.count; at++)
		if (at->node_was_drained && text_equal(at->place.node, name))
			return true;
	return false;
}

static void tell_of_shared_switch(struct answer *answer)
{
	const char *shared = answer->clues.items->switch_name;

	for (const struct clue *at = answer->clues.items; at < answer->clues.items + answer->clues.count; at++)
		if (shared && at->decides && !at->line && !(at->switch_name && text_equal(at->switch_name, shared)))
			shared = NULL;
	if (shared && answer->nodes.count > 1)
		say(answer, "All of these ports are on %s.", shared);
}

static const char *listed(const struct names *names, struct arena *arena)
{
	const char *list = names_fold(names, arena);
	char count[32];

	TEXT_FORMAT(count, "%zu nodes", names->count);
	return strlen(list) > LONGEST_LIST ? arena_text(arena, count) : list;
}

static bool is_in_state(const struct why_job *job, const char *states)
{
	const char *state = job->row ? job->row->state : "";

	return state[0] && text_list_holds(states, ' ', state);
}

/* False if the job is over and has failed, or nobody knows. */
static bool tell_that_job_goes_on(const struct why_job *job, struct answer *answer, bool had_trouble)
{
	if (is_in_state(job, "COMPLETED"))
		say(answer, had_trouble ? "The job completed all the same." : "The job completed.");
	else if (is_in_state(job, "RUNNING SUSPENDED"))
		say(answer, "The job is still running.");
	else if (is_in_state(job, "PENDING REQUEUED") && text_starts(job->note.text, "held"))
		say(answer, "The job is held: scontrol release %s lets it try again.", job->label);
	else if (is_in_state(job, "PENDING REQUEUED"))
		say(answer, had_trouble ? "The job will start again by itself." : "The job is waiting to start.");
	else
		return false;
	return true;
}

static void advise_on_nodes(const struct why_case *of, struct answer *answer)
{
	struct names out = {0}, in_service = {0};
	struct arena arena = {0};

	for (size_t i = 0; i < answer->nodes.count; i++)
		names_add(is_out_of_service(of, answer, answer->nodes.items[i]) ? &out : &in_service,
			  answer->nodes.items[i]);
	tell_of_shared_switch(answer);
	if (out.count)
		say(answer, "%s %s been drained.", listed(&out, &arena), out.count == 1 ? "has" : "have");
	if (tell_that_job_goes_on(of->job, answer, true)) {
		/* Nothing is left to do. */
	} else if (!in_service.count) {
		say(answer, "Submit the job again.");
	} else if (in_service.count > MOST_TO_EXCLUDE || strlen(names_fold(&in_service, &arena)) > LONGEST_LIST) {
		say(answer, "Show this to an admin before you submit the job again.");
	} else {
		say(answer, "Submit the job again with --exclude=%s, and show this to an admin.",
		    names_fold(&in_service, &arena));
	}
	names_free(&out);
	names_free(&in_service);
	arena_free(&arena);
}

static void advise_on_logs(const struct why_case *of, struct answer *answer)
{
	const struct clue *clean = find_kind(answer, CLUE_LINKS_CLEAN),
			  *failed = find_kind(answer, CLUE_LINK_FAILED);
	const struct clue *errors = find_kind(answer, CLUE_LINK_ERRORS), *first = answer->clues.items;
	bool is_timeout = of->logs->count && log_meaning_is_timeout(of->logs->evidence[0]->meaning);
	bool goes_on = tell_that_job_goes_on(of->job, answer, answer->cause != JOB_CAUSE_UNKNOWN);

	for (const struct clue *at = first; at < first + answer->clues.count; at++)
		if (at->line && &at->line->peer == of->logs->shared_peer && at->peer.node)
			say(answer, "Most of those that gave up were sending to %s.", at->peer.node);
	if (is_timeout && of->job->row && clean && text_equal(clean->name, "links-clean")) {
		say(answer,
		    "The nodes' own links held, which leaves the switches, congestion, a wrong address or a peer "
		    "that died. %s",
		    of->logs->evidence[0]->is_at_start
			    ? "It failed on first contact, so check the GID index and the devices that the job "
			      "sets."
			    : "Submit the job again, and if it recurs show this to an admin.");
	} else if (of->logs->count || (of->logs_were_read && !goes_on)) {
		say(answer, "%s", of->logs->advice);
	} else if (!goes_on) {
		say(answer, "Give the job's output with --log FILE to learn more.");
	}
	if (failed || errors)
		say(answer, "Show an admin the line about %s's link too.", (failed ? failed : errors)->place.node);
}

void advice_write(const struct why_case *of, struct answer *answer)
{
	const struct clue *first = answer->clues.count && answer->clues.items->decides ? answer->clues.items : NULL;

	if (!first || (first->line && !(first->place.node && of->job->id_count && answer->is_confirmed &&
					meanings[first->line->meaning].weight == WEIGHT_LINK))) {
		advise_on_logs(of, answer);
	} else if (first->kind == CLUE_START) {
		say(answer, "%s", log_meaning_advice(MEANS_OUT_OF_MEMORY));
	} else if (first->kind == CLUE_RDMA_IDLE) {
		say(answer, "That is slow, but not fatal. %s", code_table[CODE_RDMA_IDLE].remedy);
	} else {
		advise_on_nodes(of, answer);
	}
	if (of->job->other_failed_tasks)
		say(answer, "%zu more task%s of the array failed.", of->job->other_failed_tasks,
		    plural(of->job->other_failed_tasks));
}
