/* Turns a check into its record. */
#include <inttypes.h>
#include <syslog.h>
#include <time.h>

#include "policy/known_cables.h"
#include "policy/ticket.h"
#include "prolog/hook.h"
#include "record/copy.h"
#include "record/probe_cache.h"
#include "record/shortcuts.h"
#include "util/child.h"
#include "util/file.h"

enum { RECORD_MS = 3000 };

static void list_finding(const struct finding *finding, bool is_shared, struct record *record)
{
	record->findings[record->finding_count++] =
		(struct record_finding){code_table[finding->code].name, severity_name(finding->severity),
					finding->port, finding->message, is_shared};
	if (!is_shared && record->verdict == VERDICT_PASS)
		record->verdict = severity_verdict(finding->severity);
}

/* The worst come first, as a record has room for only so many; the node's own first gives the verdict. */
static void list_findings(const struct quick_check *check, const struct record_request *to_record,
			  struct arena *arena, struct record *record)
{
	const struct findings *findings = &check->judgement.findings;
	const struct finding *blame = to_record->peer_result && to_record->peer_result->is_blamed
					      ? &to_record->peer_result->finding
					      : NULL;

	record->findings = arena_new(arena, findings->count + 1, sizeof(*record->findings));
	for (int severity = SEVERITY_FAIL; severity >= SEVERITY_IGNORE; severity--) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct finding *at = &findings->items[i];
			bool is_shared = i >= to_record->own_findings || at->code == CODE_FABRIC_MISMATCH;

			if ((int)at->severity == severity && !(is_shared && blame))
				list_finding(at, is_shared, record);
		}
		if (blame && (int)blame->severity == severity)
			list_finding(blame, false, record);
	}
}

static void list_ports(const struct quick_check *check, const struct record_request *to_record, struct arena *arena,
		       struct record *record)
{
	struct export_inputs inputs = quick_inputs(check);
	struct rail rails[MOST_RAILS];
	size_t rail_count =
		to_record->peer_result && check->group ? rails_of_node(&inputs, &check->variables, rails) : 0;

	record->ports = arena_new(arena, check->facts.port_count + check->facts.gone_count, sizeof(*record->ports));
	for (size_t i = 0; i < check->facts.port_count; i++) {
		const struct port_facts *port = &check->facts.ports[i];
		struct record_port *entry = &record->ports[record->port_count];

		if (check->judgement.ports[i].status == PORT_UNJUDGED)
			continue;
		*entry = to_record->growths ? to_record->growths[i] : (struct record_port){0};
		entry->port = port->label;
		entry->state = port->link_known ? port_state_name(port->link.state) : "";
		entry->board_id = port->device.board_id;
		entry->firmware = port->device.firmware;
		entry->cable = record_cable_of(&port->cable);
		entry->kbps = NOT_KNOWN;
		for (size_t j = 0; j < rail_count; j++)
			if ((size_t)rails[j].port_index == i)
				entry->kbps = to_record->peer_result->kbps[j];
		record->port_count++;
	}
	for (size_t i = 0; i < check->facts.gone_count && findings_miss_a_port(&check->judgement.findings); i++) {
		const struct known_cable *gone = &check->facts.gone_ports[i];

		record->ports[record->port_count++] = (struct record_port){
			gone->port, RECORD_PORT_GONE, "", "", NOT_KNOWN, .cable = record_cable_of(&gone->cable)};
	}
}

struct entry {
	const struct state *state;
	const struct record *record;
	const char *copy_to;
	const struct record_request *request;
};

struct answer {
	struct error error; /* empty if all went well */
	bool is_routine;
};

static void append_in_child(void *context, int out)
{
	const struct entry *entry = context;
	const struct record *record = entry->record;
	struct probe_cache last = {"journal", event_names[record->event], record_hash(record)},
			   failing = {"journal", "failing", 0};
	struct answer answer = {.error = {""}};
	int64_t stored_ms;
	char nothing = 0;
	bool is_repeat = probe_cache_load(entry->state, &last, &nothing, sizeof(nothing), &stored_ms);
	bool was_failing = false;

	probe_cache_load(entry->state, &failing, &was_failing, sizeof(was_failing), &stored_ms);

	bool is_failing = record_leaves_failing(record, was_failing);
	enum journal_file file = journal_file_for(record, is_repeat, was_failing);

	answer.is_routine = file == JOURNAL_ROUTINE;
	/* Their records would no longer be true, or no longer repeat the last. */
	if (!is_repeat || file <= JOURNAL_FAILURES)
		shortcuts_withdraw(entry->state);
	if (file == JOURNAL_NEWS && is_repeat && entry->request->growth_is_routine)
		file = JOURNAL_ROUTINE;
	/* News that could not be written is still news the next time. */
	if (journal_append(JOURNAL_DIRECTORY, record, file, &answer.error)) {
		if (!is_repeat)
			probe_cache_store(entry->state, &last, &nothing, sizeof(nothing));
		if (is_failing != was_failing)
			probe_cache_store(entry->state, &failing, &is_failing, sizeof(is_failing));
	}
	file_write_all(out, &answer, sizeof(answer));
	copy_start(entry->state, entry->copy_to,
		   entry->request->is_awaited || file == JOURNAL_EVENTS || file == JOURNAL_NEWS);
}

/* So that the system's log alone is enough for a ticket. */
static void log_cables(const struct findings *findings)
{
	char ticket[TICKET_BYTES];

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *at = &findings->items[i];

		ticket_describe(&at->cable, ticket, sizeof(ticket));
		if (at->severity >= SEVERITY_DRAIN && ticket[0])
			syslog(LOG_WARNING, "%s%s%s: %s", code_table[at->code].name, at->port[0] ? " on " : "",
			       at->port, ticket);
	}
}

bool hook_record(const struct job *job, const struct state *state, const struct quick_check *check,
		 const struct record_request *to_record)
{
	bool is_enforced = check->settings->mode == MODE_ENFORCE;
	char policy[17] = "";
	struct record record = {
		.time = time(NULL),
		.began = to_record->began,
		.node = job->node,
		.group = check->group ? check->group->name : "",
		.partition = job->partition,
		.event = to_record->event,
		.job = job->id,
		.level = level_names[to_record->level],
		.mode = mode_names[check->settings->mode],
		.policy = policy,
		.drained = to_record->drained,
		.resumed = to_record->resumed,
		.probation = to_record->probation,
		.job_stopped = to_record->job_stopped,
		.would_drain = !is_enforced && to_record->would_drain,
		.would_stop_job = !is_enforced && to_record->would_stop_job,
		.proved = to_record->peer_result && to_record->peer_result->is_proved &&
			  findings_severity(&check->judgement.findings) < SEVERITY_FAIL,
		.ofed = check->facts.stack.ofed,
		.rdma_core = check->facts.stack.rdma_core,
	};
	struct arena arena = {0};
	struct answer answer = {.error = {JOURNAL_DIRECTORY ": the record was not written in time"}};

	if (check->policy)
		TEXT_FORMAT(policy, "%016" PRIx64, check->policy->hash);
	if (to_record->drained)
		log_cables(&check->judgement.findings);
	list_findings(check, to_record, &arena, &record);
	list_ports(check, to_record, &arena, &record);
	if (record.finding_count || state->access != STATE_WRITE)
		shortcuts_withdraw(state);
	child_ask(append_in_child,
		  &(struct entry){state, &record, check->policy ? check->policy->records.copy_to : NULL, to_record},
		  RECORD_MS, &answer, sizeof(answer));
	if (answer.error.text[0])
		hook_log(job, answer.error.text);
	else if (answer.is_routine && to_record->pattern)
		*to_record->pattern = journal_pattern_of(&record);
	arena_free(&arena);
	return !answer.error.text[0];
}
