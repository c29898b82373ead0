/*
 * The weightiest evidence decides, wherever it stands in the file, once the effects are set aside. A death is an
 * effect if the dying process had a transfer fail first, since libraries abort on that, and launchers then kill the
 * rest.
 */
#include "policy/logs/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "policy/logs/meanings.h"

struct weighed {
	const struct log_evidence *evidence;
	bool is_effect;
};

static const struct meaning *meaning_of(const struct log_evidence *evidence)
{
	return &meanings[evidence->meaning];
}

static enum weight weight_of(const struct log_evidence *evidence)
{
	return meaning_of(evidence)->weight;
}

static bool is_same_host(const char *a, const char *b)
{
	size_t length = strcspn(a, ".");

	return length && length == strcspn(b, ".") && !memcmp(a, b, length);
}

static bool is_same_number(int a, int b)
{
	return a != NOT_KNOWN && a == b;
}

static bool is_same_reporter(const struct log_evidence *first, const struct log_evidence *second)
{
	const struct log_end *a = &first->reporter, *b = &second->reporter;

	if (a->host[0] && b->host[0])
		return is_same_host(a->host, b->host);
	return is_same_number(a->rank, b->rank) || is_same_number(a->task, b->task) ||
	       is_same_number(a->rank, b->task) || is_same_number(a->task, b->rank);
}

/* Repeats may have come from any process of the node. */
static bool may_be_same_process(const struct log_evidence *error, const struct log_evidence *death)
{
	int pid = error->reporter.pid, dead_pid = death->reporter.pid;

	return is_same_reporter(error, death) &&
	       (error->count > 1 || pid == NOT_KNOWN || dead_pid == NOT_KNOWN || pid == dead_pid);
}

/* Clocks of nodes differ, so times only order what lies in two files. */
static bool may_precede(const struct log_evidence *a, const struct log_evidence *b)
{
	if (a->file == b->file)
		return a->offset <= b->offset;
	return a->time == NOT_KNOWN || b->time == NOT_KNOWN || a->time <= b->time;
}

static bool explains_crash(const struct log_evidence *other, const struct log_evidence *crash)
{
	bool is_fatal = (meaning_of(other)->is_failed_transfer && meaning_of(other)->cause != JOB_CAUSE_UNKNOWN) ||
			other->meaning == MEANS_NO_TRANSPORT;

	return is_fatal && may_precede(other, crash) && may_be_same_process(other, crash);
}

static bool explains_exception(const struct log_evidence *other, const struct log_evidence *exception)
{
	/* PyTorch puts the rank before an exception that nothing caught. Another may have been survived. */
	if (weight_of(other) == WEIGHT_TIMEOUT && exception->reporter.rank == NOT_KNOWN)
		return true;
	return (weight_of(other) == WEIGHT_TIMEOUT || weight_of(other) == WEIGHT_SETUP_ECHO) &&
	       may_precede(other, exception);
}

/* An abort, a kill or an exit status is how nearly every failed job ends, so it counts only if it came first. */
static bool explains_end(const struct log_evidence *other, const struct log_evidence *end)
{
	enum weight weight = weight_of(other);

	if (weight == WEIGHT_END || weight == WEIGHT_EXIT || weight == WEIGHT_HARMLESS || weight == WEIGHT_NONE)
		return false;
	if (weight == WEIGHT_CANCELLATION)
		return end->meaning != MEANS_ABORTED && may_precede(other, end);
	if (other->meaning == MEANS_PEER_GONE)
		return !is_same_host(other->peer.host, end->reporter.host) && may_precede(other, end);
	/* A launcher's line can overtake what the process had buffered. */
	return may_precede(other, end) || is_same_reporter(other, end);
}

static bool explains(const struct log_evidence *other, const struct log_evidence *evidence)
{
	switch (weight_of(evidence)) {
	case WEIGHT_CRASH:
		return explains_crash(other, evidence);
	case WEIGHT_REFUSAL:
		return weight_of(other) == WEIGHT_TIMEOUT && may_precede(other, evidence);
	case WEIGHT_EXCEPTION:
		return explains_exception(other, evidence);
	default:
		return explains_end(other, evidence);
	}
}

/* What the logs hold as a whole. */
struct overview {
	bool has[WEIGHT_NONE + 1];
	bool has_lost_transfer; /* one that failed as it would on a dead link */
	bool has_watchdog;
};

static struct overview survey(const struct job_logs *logs)
{
	struct overview overview = {0};

	for (const struct log_evidence *at = logs->evidence; at < logs->evidence + logs->count; at++) {
		overview.has[weight_of(at)] = true;
		overview.has_watchdog |= at->meaning == MEANS_WATCHDOG;
		overview.has_lost_transfer |= meaning_of(at)->is_failed_transfer && at->meaning != MEANS_WATCHDOG &&
					      (weight_of(at) == WEIGHT_TIMEOUT || weight_of(at) == WEIGHT_SYMPTOM ||
					       at->meaning == MEANS_BAD_ADDRESS);
	}
	return overview;
}

static bool came_back(const struct job_logs *logs, const struct log_evidence *down)
{
	for (const struct log_evidence *up = logs->evidence; up < logs->evidence + logs->count; up++)
		if (up->meaning == MEANS_PORT_UP && is_same_reporter(up, down) &&
		    text_equal(up->reporter.device, down->reporter.device) && up->count >= down->count &&
		    may_precede(down, up))
			return true;
	return false;
}

static bool is_effect(const struct job_logs *logs, const struct overview *all, const struct log_evidence *evidence)
{
	switch (weight_of(evidence)) {
	case WEIGHT_LINK:
		/* A job that outlived a flap may die of something else. */
		return evidence->meaning == MEANS_PORT_DOWN && !all->has_lost_transfer &&
		       (all->has[WEIGHT_MEMORY] || all->has[WEIGHT_DISAGREEMENT] || all->has[WEIGHT_CRASH] ||
			all->has[WEIGHT_EXCEPTION]) &&
		       came_back(logs, evidence);
	case WEIGHT_EXIT:
		/* It names no cause, except that of the timeouts which follow it. */
		if (!all->has[WEIGHT_TIMEOUT])
			return true;
		break;
	case WEIGHT_CRASH:
	case WEIGHT_REFUSAL:
	case WEIGHT_EXCEPTION:
	case WEIGHT_END:
		break;
	default:
		return false;
	}
	for (size_t i = 0; i < logs->count; i++)
		if (explains(&logs->evidence[i], evidence))
			return true;
	return false;
}

static int by_weight(const void *left, const void *right)
{
	const struct weighed *first = left, *second = right;
	const struct log_evidence *a = first->evidence, *b = second->evidence;

	if (first->is_effect != second->is_effect)
		return first->is_effect ? 1 : -1;
	if (a->meaning != b->meaning)
		return a->meaning < b->meaning ? -1 : 1;
	if (a->file == b->file && a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return (a > b) - (a < b);
}

/* Fills in the evidence. False if it is all effects, of a cause that the logs do not show. */
static bool rank_evidence(const struct job_logs *logs, const struct overview *all, struct log_verdict *verdict)
{
	struct weighed *ranked = memory_new(logs->count, sizeof(*ranked));

	for (const struct log_evidence *next = logs->evidence; next < logs->evidence + logs->count; next++)
		if (next->meaning != MEANS_PORT_UP || all->has[WEIGHT_LINK])
			ranked[verdict->count++] = (struct weighed){next, is_effect(logs, all, next)};
	qsort(ranked, verdict->count, sizeof(*ranked), by_weight);

	verdict->evidence = memory_new(verdict->count, sizeof(const struct log_evidence *));
	for (size_t i = 0; i < verdict->count; i++) {
		verdict->evidence[i] = ranked[i].evidence;
		if (ranked[i].is_effect == ranked[0].is_effect &&
		    weight_of(ranked[i].evidence) == weight_of(ranked[0].evidence))
			verdict->deciding++;
	}

	bool has_cause = verdict->count && !ranked[0].is_effect;

	free(ranked);
	return has_cause;
}

static bool follows_timeout(const struct log_verdict *verdict)
{
	for (size_t i = 0; i < verdict->count; i++)
		if (weight_of(verdict->evidence[i]) == WEIGHT_TIMEOUT &&
		    may_precede(verdict->evidence[i], verdict->evidence[0]) &&
		    !is_same_host(verdict->evidence[i]->peer.host, verdict->evidence[0]->reporter.host))
			return true;
	return false;
}

/* A search for the batch size catches it. PyTorch puts the rank before one that nothing caught. */
static bool was_fatal(const struct job_logs *logs, const struct log_evidence *error)
{
	for (const struct log_evidence *at = logs->evidence; at < logs->evidence + logs->count; at++)
		if ((weight_of(at) == WEIGHT_END || weight_of(at) == WEIGHT_EXIT) && is_same_reporter(at, error))
			return true;
	return error->reporter.rank != NOT_KNOWN;
}

static bool is_confirmed(const struct job_logs *logs, const struct log_verdict *verdict, const struct overview *all)
{
	const struct log_evidence *first = verdict->evidence[0];
	const struct meaning *meaning = meaning_of(first);

	/* Slurm tells of this only when the step ends, so its place says nothing. */
	if (first->meaning == MEANS_OUT_OF_MEMORY)
		return true;
	if (first->meaning == MEANS_GPU_OUT_OF_MEMORY && all->has[WEIGHT_TIMEOUT] && !was_fatal(logs, first))
		return false;
	if (meaning->confirmation != CONFIRMED_BY_FAILURE)
		return meaning->confirmation == CONFIRMED_ALONE && !follows_timeout(verdict);
	/* The port may be one that the job did not use. */
	if (meaning->weight == WEIGHT_LINK)
		return all->has_lost_transfer || (all->has_watchdog && !came_back(logs, first));
	/* UCX may go on after it, so an exit status alone may have any cause. */
	return all->has[WEIGHT_SETUP] || all->has[WEIGHT_SETUP_ECHO] || all->has[WEIGHT_END];
}

static void add_node(struct names *nodes, const char *host)
{
	char name[sizeof(((struct log_end *)NULL)->host)];

	TEXT_FORMAT(name, "%.*s", (int)strcspn(host, "."), host);
	if (name[0])
		names_add(nodes, name);
}

/* A peer may go by the name of its IPoIB interface: "cn7-ib0", where "cn7" reports too. */
static const char *peer_node(const struct log_verdict *verdict, const char *host)
{
	const char *suffix = strstr(host, "-ib");
	size_t length = suffix ? (size_t)(suffix - host) : 0;

	for (size_t i = 0; length && i < verdict->count; i++) {
		const char *reporter = verdict->evidence[i]->reporter.host;

		if (!strncmp(reporter, host, length) && (!reporter[length] || reporter[length] == '.'))
			return reporter;
	}
	return host;
}

static void name_nodes(struct log_verdict *verdict)
{
	for (size_t i = 0; i < verdict->deciding; i++) {
		add_node(&verdict->nodes, verdict->evidence[i]->reporter.host);
		add_node(&verdict->nodes, peer_node(verdict, verdict->evidence[i]->peer.host));
	}
}

static void name_addresses(struct log_verdict *verdict)
{
	for (size_t i = 0; i < verdict->count; i++) {
		const struct log_end *peer = &verdict->evidence[i]->peer;
		char lid[16];

		if (peer->address[0])
			names_add(&verdict->addresses, peer->address);
		if (peer->gid[0])
			names_add(&verdict->addresses, peer->gid);
		if (peer->lid != NOT_KNOWN && TEXT_FORMAT(lid, "%d", peer->lid))
			names_add(&verdict->addresses, lid);
	}
}

static bool is_same_peer(const struct log_end *a, const struct log_end *b)
{
	return is_same_host(a->host, b->host) || is_same_number(a->lid, b->lid) ||
	       is_same_number(a->rank, b->rank) || (a->address[0] && text_equal(a->address, b->address)) ||
	       (a->gid[0] && text_equal(a->gid, b->gid));
}

/* The hosts that gave up on this peer, or with NULL on any that they name. */
static size_t count_reporters(const struct log_verdict *verdict, const struct log_end *peer)
{
	struct names hosts = {0};

	for (size_t i = 0; i < verdict->count; i++) {
		const struct log_evidence *evidence = verdict->evidence[i];

		if (weight_of(evidence) == WEIGHT_TIMEOUT &&
		    is_same_peer(&evidence->peer, peer ? peer : &evidence->peer))
			add_node(&hosts, evidence->reporter.host);
	}

	size_t count = hosts.count;

	names_free(&hosts);
	return count;
}

static const struct log_end *find_shared_peer(const struct log_verdict *verdict)
{
	const struct log_end *best = NULL;
	size_t most = count_reporters(verdict, NULL) / 2;
	bool is_tied = false;

	for (size_t i = 0; i < verdict->count; i++) {
		const struct log_end *peer = &verdict->evidence[i]->peer;

		if (weight_of(verdict->evidence[i]) != WEIGHT_TIMEOUT || (best && is_same_peer(best, peer)))
			continue;

		size_t count = count_reporters(verdict, peer);

		if (count >= 2 && count > most) {
			best = peer;
			most = count;
			is_tied = false;
		} else if (count == most) {
			is_tied = true;
		}
	}
	return is_tied ? NULL : best;
}

static void advise(struct log_verdict *verdict)
{
	const struct log_evidence *first = verdict->evidence[0];
	bool is_at_start = weight_of(first) == WEIGHT_TIMEOUT;

	for (size_t i = 0; i < verdict->deciding; i++)
		is_at_start &= verdict->evidence[i]->is_at_start;
	TEXT_COPY(verdict->advice, meaning_of(first)->advice);
	if (is_at_start)
		TEXT_JOIN(verdict->advice, " ",
			  "It failed on first contact, which points to addresses, partitions or routes.");
	if (is_at_start && text_starts(first->peer.gid, "fe80:"))
		TEXT_JOIN(verdict->advice, " ", "The GID is link-local, so on routed RoCE check the GID index.");
}

void log_verdict_reach(const struct job_logs *logs, struct log_verdict *verdict)
{
	struct overview all = survey(logs);

	*verdict = (struct log_verdict){0};
	if (rank_evidence(logs, &all, verdict)) {
		verdict->cause = meaning_of(verdict->evidence[0])->cause;
		verdict->is_confirmed = is_confirmed(logs, verdict, &all);
		verdict->shared_peer = find_shared_peer(verdict);
		name_nodes(verdict);
	}
	name_addresses(verdict);
	if (verdict->count)
		advise(verdict);
	else
		TEXT_COPY(verdict->advice, "The output holds no error that is known here. Libraries say more with "
					   "NCCL_DEBUG=WARN or UCX_LOG_LEVEL=diag.");
}

void log_verdict_free(struct log_verdict *verdict)
{
	free(verdict->evidence);
	names_free(&verdict->nodes);
	names_free(&verdict->addresses);
	*verdict = (struct log_verdict){0};
}

const char *job_cause_name(enum job_cause cause)
{
	static const char *const names[] = {
		[JOB_CAUSE_UNKNOWN] = "unknown",
		[JOB_CAUSE_FABRIC] = "fabric",
		[JOB_CAUSE_SETUP] = "setup",
		[JOB_CAUSE_APPLICATION] = "application",
	};

	return names[cause];
}
