#include "policy/why/answer.h"

#include <stdlib.h>
#include <string.h>

#include "policy/logs/meanings.h"
#include "policy/why/advice.h"

/* UCX prints seconds since the epoch. The others print the time of a zone that we can only guess. */
enum { EPOCH_SLACK_S = 60, ZONE_SLACK_S = 26 * 3600 };

static const struct job_start *last_start(const struct why_job *job)
{
	return job->start_count ? &job->starts[job->start_count - 1] : NULL;
}

static bool ended_badly(const struct job_start *start)
{
	return start && start->ended && !text_equal(start->state, "COMPLETED");
}

void logs_keep_to_job(const struct why_job *job, struct job_logs *logs)
{
	const struct job_start *last = last_start(job), *first = ended_badly(last) ? last : job->starts;
	size_t kept = 0;

	for (const struct log_evidence *at = logs->evidence; at < logs->evidence + logs->count; at++) {
		int64_t slack_s = text_equal(at->library, "UCX") ? EPOCH_SLACK_S : ZONE_SLACK_S;

		/* Of a line that repeats, only the first time is known. */
		if (!last || at->time == NOT_KNOWN ||
		    (at->time <= job_start_end(last) + slack_s &&
		     (at->count > 1 || at->time >= first->began - slack_s)))
			logs->evidence[kept++] = *at;
	}
	logs->count = kept;
}

static bool is_link_fault(const struct clue *clue)
{
	return clue->kind == CLUE_LINK_FAILED || (clue->kind == CLUE_LINK_ERRORS && clue->is_severe);
}

/* The last, unless that went well: then the one that had to be repeated. */
static const struct job_start *choose_start(const struct why_job *job, const struct clues *clues)
{
	const struct job_start *last = last_start(job), *troubled = NULL;

	for (const struct clue *at = clues->items; at < clues->items + clues->count; at++)
		if (at->start && is_link_fault(at) && (!troubled || at->start > troubled))
			troubled = at->start;
	return troubled && !ended_badly(last) ? troubled : last;
}

/* What a failed link makes a library say. A protection error, for one, is not among it. */
static bool is_symptom(const struct clue *clue)
{
	const struct meaning *meaning = clue->line ? &meanings[clue->line->meaning] : NULL;

	return meaning && (meaning->cause == JOB_CAUSE_FABRIC ||
			   (meaning->cause == JOB_CAUSE_UNKNOWN && meaning->is_failed_transfer));
}

/* A library that finds no port up takes that for a mistake in its settings. */
static bool is_lack_of_port(const struct clue *clue)
{
	return clue->line && (clue->line->meaning == MEANS_NO_DEVICE || clue->line->meaning == MEANS_NO_TRANSPORT);
}

enum link_use { LINK_UNUSED, LINK_MAYBE_USED, LINK_USED };

/*
 * Whether the transfer that a line tells of went over a link that failed. Only a line that names both its ends can
 * clear one. Without a job, a node must be named to count at all.
 */
static enum link_use use_of_link(const struct why_case *of, const struct clue *line, const struct clue *fault)
{
	bool is_named = place_may_be(&line->place, fault->place.node, fault->place.port) ||
			place_may_be(&line->peer, fault->place.node, fault->place.port);
	bool is_open = of->logs_were_cut || !line->place.node || line->place.is_guess || !line->peer.node ||
		       line->peer.is_guess;
	struct place same_rail = line->place;

	if (is_lack_of_port(line))
		return is_named && fault->code != CODE_COUNT && (code_table[fault->code].traits & CODE_NO_LINK)
			       ? LINK_USED
			       : LINK_UNUSED;
	if (!is_named && (!is_open || !of->job->id_count || fault->kind != CLUE_LINK_FAILED ||
			  meanings[line->line->meaning].weight == WEIGHT_LINK))
		return LINK_UNUSED;
	same_rail.node = fault->place.node;
	/* A watchdog fires whenever a rank is late, whatever kept it. */
	return line->line->meaning != MEANS_WATCHDOG &&
			       (is_named || place_may_be(&same_rail, fault->place.node, fault->place.port))
		       ? LINK_USED
		       : LINK_MAYBE_USED;
}

static bool is_fabric_code(enum code code)
{
	return code == CODE_COUNT || (code_table[code].traits & (CODE_NO_LINK | CODE_BETWEEN_NODES)) ||
	       ((code_table[code].traits & CODE_AFTER_JOB) && code != CODE_SITE_CHECK) ||
	       code == CODE_VERBS_TRANSFER;
}

static bool is_fault_of(const struct clue *clue, const struct job_start *start)
{
	return clue->start == start && clue->place.node &&
	       (is_link_fault(clue) || (clue->kind == CLUE_FAULT_AT_START && is_fabric_code(clue->code)));
}

static void decide(struct answer *answer, struct clue *clue)
{
	if (!clue->decides && clue->kind != CLUE_LOG_LINE && clue->place.node)
		names_add(&answer->nodes, clue->place.node);
	clue->decides = true;
}

static void conclude(struct answer *answer, enum job_cause cause, bool is_confirmed)
{
	answer->cause = cause;
	answer->is_confirmed = is_confirmed;
}

static struct clue *end_of(const struct answer *answer)
{
	return answer->clues.items + answer->clues.count;
}

static enum weight weight_of_logs(const struct log_verdict *logs)
{
	return logs->count ? meanings[logs->evidence[0]->meaning].weight : WEIGHT_NONE;
}

/* That a process aborted or exited names no cause, and nor does what jobs that complete print too. */
static bool logs_name_a_cause(const struct log_verdict *logs)
{
	enum weight weight = weight_of_logs(logs);

	return logs->cause != JOB_CAUSE_UNKNOWN && weight != WEIGHT_END && weight != WEIGHT_EXIT &&
	       weight != WEIGHT_HARMLESS;
}

/* Each of these rules returns whether it has decided. */

static bool by_stop(const struct why_case *of, struct answer *answer, bool is_last_resort)
{
	const struct job_start *last = last_start(of->job);
	bool has_decided = false;

	/* A start that ran and failed is not explained by an earlier one that we stopped. */
	if (is_last_resort && ended_badly(last) && !text_equal(last->state, "REQUEUED"))
		return false;
	for (struct clue *at = answer->clues.items; at < end_of(answer); at++) {
		if (at->kind != CLUE_STOPPED || (!is_last_resort && at->start != last))
			continue;
		conclude(answer, is_fabric_code(at->code) ? JOB_CAUSE_FABRIC : JOB_CAUSE_SETUP, true);
		decide(answer, at);
		has_decided = true;
	}
	return has_decided;
}

static bool by_slurms_count_of_memory(struct answer *answer)
{
	for (struct clue *at = answer->clues.items; at < end_of(answer); at++) {
		if (at->kind == CLUE_START && at->start && at->start == answer->start &&
		    text_equal(at->start->state, "OUT_OF_MEMORY")) {
			conclude(answer, JOB_CAUSE_APPLICATION, true);
			decide(answer, at);
			return true;
		}
	}
	return false;
}

static bool by_link_and_transfer(const struct why_case *of, struct answer *answer, enum link_use use)
{
	/* What follows any failure says nothing of the links where the output names another cause. */
	bool has_other_cause = logs_name_a_cause(of->logs) && of->logs->cause != JOB_CAUSE_FABRIC;
	struct clue **lines = memory_new(answer->clues.count, sizeof(struct clue *));
	size_t count = 0;
	bool has_decided = false;

	for (struct clue *at = answer->clues.items; at < end_of(answer); at++)
		if (is_lack_of_port(at) ||
		    (is_symptom(at) &&
		     !(has_other_cause &&
		       (use != LINK_USED || meanings[at->line->meaning].weight == WEIGHT_SYMPTOM))))
			lines[count++] = at;
	for (struct clue *fault = answer->clues.items; fault < end_of(answer); fault++) {
		for (size_t i = 0; i < count && is_fault_of(fault, answer->start); i++) {
			if (use_of_link(of, lines[i], fault) != use)
				continue;
			decide(answer, fault);
			decide(answer, lines[i]);
			has_decided = true;
		}
	}
	free(lines);
	if (has_decided)
		conclude(answer, JOB_CAUSE_FABRIC, use == LINK_USED);
	return has_decided;
}

static bool by_clues_of_kind(struct answer *answer, bool (*is_wanted)(const struct clue *), enum job_cause cause)
{
	bool has_decided = false;

	for (struct clue *at = answer->clues.items; at < end_of(answer); at++) {
		if (at->start == answer->start && is_wanted(at)) {
			conclude(answer, cause, false);
			decide(answer, at);
			has_decided = true;
		}
	}
	return has_decided;
}

static bool is_fabric_fault_at_start(const struct clue *clue)
{
	return clue->kind == CLUE_FAULT_AT_START && is_fabric_code(clue->code);
}

static bool is_fault_at_start(const struct clue *clue)
{
	return clue->kind == CLUE_FAULT_AT_START;
}

static bool is_rdma_idle(const struct clue *clue)
{
	return clue->kind == CLUE_RDMA_IDLE;
}

/* With no cluster to go by, the nodes are just those that the log names. */
static void by_logs(const struct why_case *of, struct answer *answer)
{
	const struct log_verdict *logs = of->logs;
	size_t place = 0;

	conclude(answer, logs->cause, logs->is_confirmed);
	for (size_t i = 0; i < logs->nodes.count; i++) {
		const char *node = resolve_host(of->nodes, logs->nodes.items[i]);

		names_add(&answer->nodes, node ? node : logs->nodes.items[i]);
	}
	for (struct clue *at = answer->clues.items; at < end_of(answer); at++) {
		if (at->kind != CLUE_LOG_LINE || place++ >= logs->deciding)
			continue;
		at->decides = true;
		if (!of->nodes->count || (logs->cause == JOB_CAUSE_UNKNOWN && !logs->nodes.count))
			continue;
		if (at->place.node && !at->place.is_guess)
			names_add(&answer->nodes, at->place.node);
		if (at->peer.node && !at->peer.is_guess)
			names_add(&answer->nodes, at->peer.node);
	}
}

static bool logs_say(const struct log_verdict *logs, enum log_meaning meaning)
{
	for (size_t i = 0; i < logs->count; i++)
		if (logs->evidence[i]->meaning == meaning)
			return true;
	return false;
}

static void find_cause(const struct why_case *of, struct answer *answer)
{
	const struct log_verdict *logs = of->logs;
	bool is_the_jobs_own = logs->is_confirmed && logs->cause != JOB_CAUSE_FABRIC &&
			       logs->evidence[0]->meaning != MEANS_NO_TRANSPORT;
	bool uses_fabric = of->job->id_count && answer->start && answer->start->nodes.count > 1;
	bool was_only_slow =
		answer->start && (!ended_badly(answer->start) || text_equal(answer->start->state, "TIMEOUT") ||
				  logs_say(logs, MEANS_TIME_LIMIT) ||
				  (logs->count && logs->evidence[0]->meaning == MEANS_TCP_FALLBACK));

	if (by_stop(of, answer, false))
		return;
	if (!is_the_jobs_own && (by_slurms_count_of_memory(answer) || by_link_and_transfer(of, answer, LINK_USED)))
		return;
	if (!logs->is_confirmed && by_link_and_transfer(of, answer, LINK_MAYBE_USED))
		return;
	if (logs_name_a_cause(logs)) {
		by_logs(of, answer);
		return;
	}
	if (uses_fabric && by_clues_of_kind(answer, is_link_fault, JOB_CAUSE_FABRIC))
		return;
	if (by_stop(of, answer, true) ||
	    (uses_fabric && by_clues_of_kind(answer, is_fabric_fault_at_start, JOB_CAUSE_FABRIC)) ||
	    (uses_fabric && by_clues_of_kind(answer, is_fault_at_start, JOB_CAUSE_SETUP)))
		return;
	/* TCP makes a job slow, and so may bring it to its time limit, but does not end it. */
	if (was_only_slow && by_clues_of_kind(answer, is_rdma_idle, JOB_CAUSE_SETUP))
		answer->is_confirmed = logs_say(logs, MEANS_TCP_FALLBACK);
	else
		by_logs(of, answer);
}

/* Otherwise in the order of their kinds, and within a kind as they came. */
static void put_deciding_first(struct clues *clues)
{
	struct clue *sorted = NULL;
	size_t count = 0;

	for (int decides = 1; decides >= 0; decides--) {
		for (enum clue_kind kind = 0; kind <= CLUE_START; kind++) {
			for (const struct clue *at = clues->items; at < clues->items + clues->count; at++) {
				if (at->decides != decides || at->kind != kind)
					continue;
				sorted = memory_grow(sorted, count, sizeof(*sorted));
				sorted[count++] = *at;
			}
		}
	}
	free(clues->items);
	clues->items = sorted;
}

/* Without a job, the records are of all nodes, and only those that the log names are of interest. */
static void drop_other_nodes(struct clues *clues)
{
	struct names named = {0};
	size_t kept = 0;

	for (const struct clue *at = clues->items; at < clues->items + clues->count; at++) {
		if (at->line && at->place.node)
			names_add(&named, at->place.node);
		if (at->line && at->peer.node)
			names_add(&named, at->peer.node);
	}
	for (size_t i = 0; i < clues->count; i++) {
		bool is_named = clues->items[i].line;

		for (size_t j = 0; !is_named && j < named.count; j++)
			is_named = text_equal(named.items[j], clues->items[i].place.node);
		if (is_named)
			clues->items[kept++] = clues->items[i];
	}
	clues->count = kept;
	names_free(&named);
}

void answer_reach(const struct why_case *of, struct answer *answer)
{
	const struct why_job *job = of->job;
	struct resolver resolver;

	*answer = (struct answer){0};
	for (size_t i = 0; i < job->start_count; i++)
		clues_from_records(of, &job->starts[i], &answer->clues);
	if (job->row)
		clues_from_slurm(of, &answer->clues);
	answer->start = choose_start(job, &answer->clues);
	resolver_open(&resolver, of, answer->start);
	answer->lines_left_out = clues_from_logs(&resolver, &answer->clues);
	resolver_close(&resolver);
	if (!job->id_count)
		drop_other_nodes(&answer->clues);
	else if (answer->start)
		clues_add_clean_links(of, answer->start, &answer->clues);
	find_cause(of, answer);
	put_deciding_first(&answer->clues);
	advice_write(of, answer);
}

void answer_free(struct answer *answer)
{
	names_free(&answer->nodes);
	clues_free(&answer->clues);
}
