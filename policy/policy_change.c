#include "policy/policy_change.h"

static bool is_in_doubt(const struct node_facts *facts, const struct finding *finding)
{
	const struct port_facts *port = facts_port(facts, finding->port);

	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		bool is_its_probe = finding->code == probe_kinds[kind].code ||
				    (finding->code == CODE_VERBS_OPEN && probe_kinds[kind].scope == SCOPE_DEVICE);

		if (is_its_probe && (port ? port->probes : facts->probes)[kind].outcome > PROBE_FAILED)
			return true;
	}
	return facts->survey.outcome != PROBE_PASSED || (port && port->attempt.outcome > PROBE_PASSED) ||
	       (finding->code == CODE_UCX && facts->is_ucx_untried);
}

static bool was_as_serious(const struct findings *earlier, const struct finding *finding)
{
	for (size_t i = 0; i < earlier->count; i++)
		if (earlier->items[i].code == finding->code && text_equal(earlier->items[i].port, finding->port) &&
		    earlier->items[i].severity >= finding->severity)
			return true;
	return false;
}

/* The message is cut first, if need be, so that this always fits. */
static void say_when(time_t time, struct finding *finding)
{
	char remark[96] = "; " POLICY_CHANGED;
	struct tm local;

	if (localtime_r(&time, &local))
		strftime(remark, sizeof(remark), "; " POLICY_CHANGED " on %F at %R", &local);
	finding->message[sizeof(finding->message) - sizeof(remark)] = '\0';
	TEXT_APPEND(finding->message, "%s", remark);
}

bool policy_change_excuse(const struct policy_change *change, struct findings *findings)
{
	bool is_any = false;

	for (size_t i = 0; change && i < findings->count; i++) {
		struct finding *finding = &findings->items[i];

		if (finding->severity < SEVERITY_DRAIN || is_in_doubt(change->facts, finding) ||
		    was_as_serious(&change->judgement->findings, finding))
			continue;
		finding->severity = SEVERITY_DRAIN;
		say_when(change->time, finding);
		is_any = true;
	}
	return is_any;
}

bool policy_change_had_working(const struct policy_change *change, const char *port)
{
	const struct port_facts *found = facts_port(change->facts, port);

	return found && change->judgement->ports[found - change->facts->ports].status == PORT_WORKING;
}
