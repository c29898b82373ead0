#include "prolog/hook.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "check/stable_policy.h"
#include "record/probe_cache.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/contract.h"
#include "util/file.h"

enum { SLACK_SECONDS = 30, RECORD_MS = 3000 };

/* libibverbs and UCX take orders from the environment and from the working directory. */
static void isolate(void)
{
	const char *given = getenv("SLURM_CONF");
	char *slurm_conf = given ? realpath(given, NULL) : NULL;

	clearenv();
	if (slurm_conf)
		setenv("SLURM_CONF", slurm_conf, 1);
	free(slurm_conf);
	if (chdir("/") < 0)
		perror("fabric-check: /");
	umask(022);
	/* Under RunInJob, stopping the job signals us too, while our drain may still have to step back. */
	signal(SIGTERM, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
}

void hook_arm(const struct deadlines *own, const struct deadlines *first)
{
	int64_t ms = own->quick_ms + own->ucx_ms + ACT_DEADLINE_MS;

	/* Doctor holds Slurm's timeouts against this sum. The alarm comes well after it. */
	act_end_by(clock_now_ms() +
		   (first ? MAX(ms, first->quick_ms + first->ucx_ms + ACT_DEADLINE_MS) + first->full_ms : ms));
	if (first)
		ms += first->quick_ms + first->ucx_ms + first->full_ms + 2 * (int64_t)ACT_DEADLINE_MS;
	alarm((unsigned)(ms / 1000) + SLACK_SECONDS);
}

static void obey_off_switch(struct quick_check *check)
{
	static struct settings off;

	if (access(OFF_SWITCH, F_OK) != 0)
		return;
	off = *check->settings;
	off.mode = MODE_OFF;
	check->settings = &off;
}

void hook_begin(const struct job *job, const char *policy_path, struct quick_check *check, struct state *state)
{
	struct error error;

	alarm(PROGRAM_START_SECONDS);
	policy_load_stable(check, policy_path, job->node);
	obey_off_switch(check);
	hook_arm(&check->settings->checks.deadline, NULL);
	isolate();
	*state = (struct state){STATE_WRITE, STATE_DIRECTORY, job->node};
	if (!state_prepare(state, &error)) {
		hook_log(job, error.text);
		state->access = STATE_NONE;
	}
}

void hook_log(const struct job *job, const char *line)
{
	char prefix[32] = "";

	if (job->id)
		TEXT_FORMAT(prefix, "job %u: ", job->id);
	fprintf(stderr, "%s%s\n", prefix, line);
	openlog("fabric-check", 0, LOG_DAEMON);
	syslog(LOG_WARNING, "%s%s", prefix, line);
}

void hook_describe(const struct job *job, const struct findings *findings, char *buffer, size_t size)
{
	finding_describe(job->node, findings_worst(findings), buffer, size);
	if (findings->count > 1)
		text_append(buffer, size, " (and %zu more)", findings->count - 1);
}

bool hook_drain_if_due(const struct job *job, const struct state *state, const struct quick_check *check)
{
	const struct findings *findings = &check->judgement.findings;
	struct response outcome = response_decide(check->settings, findings, check->facts.stack.uptime_ms);
	struct bad_node bad_node = {job->node, outcome.drain_for, false};
	struct actor actor = {job, state, check->policy ? &check->policy->drain : NULL};
	struct action_result result =
		act(&actor, &(struct action_request){NULL, &bad_node, outcome.drain_for != NULL});
	char line[1024];

	if (findings->count == 0)
		return false;
	hook_describe(job, findings, line, sizeof(line));
	if (outcome.drain_for)
		TEXT_APPEND(line, "; the node is %s", drain_state_text(result.drain));
	hook_log(job, line);
	return result.drain == DRAIN_DONE;
}

static void list_finding(const struct finding *finding, bool is_shared, struct record *record, struct findings *own)
{
	record->findings[record->finding_count++] =
		(struct record_finding){code_table[finding->code].name, severity_name(finding->severity),
					finding->port, finding->message, is_shared};
	if (!is_shared)
		findings_add_copy(own, finding);
}

/* The worst come first, as a record has room for only so many. */
static void list_findings(const struct quick_check *check, const struct record_request *to_record,
			  struct arena *arena, struct record *record)
{
	const struct findings *findings = &check->judgement.findings;
	const struct finding *blame = to_record->peer_result && to_record->peer_result->is_blamed
					      ? &to_record->peer_result->finding
					      : NULL;
	struct findings own = {0};

	record->findings = arena_new(arena, findings->count + 1, sizeof(*record->findings));
	for (int severity = SEVERITY_FAIL; severity >= SEVERITY_IGNORE; severity--) {
		for (size_t i = 0; i < findings->count; i++) {
			const struct finding *at = &findings->items[i];
			bool is_shared = i >= to_record->own_findings || at->code == CODE_FABRIC_MISMATCH;

			if ((int)at->severity == severity && !(is_shared && blame))
				list_finding(at, is_shared, record, &own);
		}
		if (blame && (int)blame->severity == severity)
			list_finding(blame, false, record, &own);
	}
	record->verdict = findings_verdict(&own);
	findings_free(&own);
}

static void list_ports(const struct quick_check *check, const struct record_request *to_record, struct arena *arena,
		       struct record *record)
{
	struct export_inputs inputs = quick_inputs(check);
	struct rail rails[MOST_RAILS];
	size_t rail_count =
		to_record->peer_result && check->group ? rails_of_node(&inputs, &check->variables, rails) : 0;

	record->ports = arena_new(arena, check->facts.port_count, sizeof(*record->ports));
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
		entry->kbps = NOT_KNOWN;
		for (size_t j = 0; j < rail_count; j++)
			if ((size_t)rails[j].port_index == i)
				entry->kbps = to_record->peer_result->kbps[j];
		record->port_count++;
	}
}

static bool is_notable(const struct record *record)
{
	bool notable = record->drained || record->resumed || record->job_stopped || record->proved;

	for (size_t i = 0; i < record->port_count; i++)
		notable |= record->ports[i].kbps != NOT_KNOWN || record->ports[i].growth_count;
	return notable;
}

struct entry {
	const struct state *state;
	const struct record *record;
};

/* Answers with an error, which is empty if all went well. */
static void append_in_child(void *context, int out)
{
	const struct entry *entry = context;
	struct probe_cache cache = {"journal", event_names[entry->record->event], record_hash(entry->record)};
	struct error error = {""};
	int64_t stored_ms;
	char nothing = 0;
	bool is_repeat = probe_cache_load(entry->state, &cache, &nothing, sizeof(nothing), &stored_ms);

	/* News that could not be written is still news the next time. */
	if (journal_append(JOURNAL_DIRECTORY, entry->record, is_repeat && !is_notable(entry->record), &error) &&
	    !is_repeat)
		probe_cache_store(entry->state, &cache, &nothing, sizeof(nothing));
	file_write_all(out, &error, sizeof(error));
}

bool hook_record(const struct job *job, const struct state *state, const struct quick_check *check,
		 const struct record_request *to_record)
{
	struct record record = {
		.time = time(NULL),
		.node = job->node,
		.group = check->group ? check->group->name : "",
		.partition = job->partition,
		.event = to_record->event,
		.job = job->id,
		.level = level_names[to_record->level],
		.drained = to_record->drained,
		.resumed = to_record->resumed,
		.job_stopped = to_record->job_stopped,
		.proved = to_record->peer_result && to_record->peer_result->is_proved &&
			  findings_severity(&check->judgement.findings) < SEVERITY_FAIL,
		.ofed = check->facts.stack.ofed,
		.rdma_core = check->facts.stack.rdma_core,
	};
	struct arena arena = {0};
	struct error error = {JOURNAL_DIRECTORY ": the record was not written in time"};

	list_findings(check, to_record, &arena, &record);
	list_ports(check, to_record, &arena, &record);
	child_ask(append_in_child, &(struct entry){state, &record}, RECORD_MS, &error, sizeof(error));
	if (error.text[0])
		hook_log(job, error.text);
	arena_free(&arena);
	return !error.text[0];
}
