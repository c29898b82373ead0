#include "admin/why/checks.h"

#include <strings.h>
#include <sys/param.h>

#include "admin/report/timeline.h"
#include "policy/counters.h"
#include "policy/traffic.h"

static struct checked_port port_from(const struct record_port *port, struct arena *arena)
{
	struct checked_port checked = {.label = port->port,
				       .state = port->state,
				       .gid = port->cable.gid,
				       .ip = port->cable.ip,
				       .switch_name = port->cable.switch_name[0] ? port->cable.switch_name
										 : port->cable.switch_id,
				       .switch_port = port->cable.switch_port,
				       .lid = port->cable.lid,
				       .drops_known = port->drops_known,
				       .errors_known = port->errors_known};
	char errors[512] = "";

	for (const struct record_growth *at = port->growths; at < port->growths + port->growth_count; at++) {
		if (at->growth <= 0)
			continue;
		if (strcasecmp(at->counter, FLAP_COUNTER) == 0)
			checked.drops = at->growth;
		else
			TEXT_APPEND(errors, "%s%lld %s", errors[0] ? ", " : "", (long long)at->growth, at->counter);
		if (counter_shows_damage(at->counter))
			checked.damage = MAX(checked.damage, at->growth);
	}
	checked.errors = errors[0] ? arena_text(arena, errors) : "";
	return checked;
}

struct node_check check_from_record(const struct record *record, struct arena *arena)
{
	struct node_check check = {
		.kind = record->event == EVENT_PROLOG	? CHECK_PROLOG
			: record->event == EVENT_EPILOG ? CHECK_EPILOG
							: CHECK_OTHER,
		.time = record->time,
		.began = record->began,
		.job = record->job,
		.drained = record->drained,
		.stopped_job = record->job_stopped,
		.ports = arena_new(arena, record->port_count, sizeof(*check.ports)),
		.port_count = record->port_count,
		.findings = arena_new(arena, record->finding_count, sizeof(*check.findings)),
		.finding_count = record->finding_count,
	};

	for (size_t i = 0; i < record->port_count; i++)
		check.ports[i] = port_from(&record->ports[i], arena);
	for (size_t i = 0; i < record->finding_count; i++) {
		const struct record_finding *at = &record->findings[i];

		check.findings[i] = (struct checked_finding){code_named(at->code), record_severity(at), at->port,
							     at->message, at->is_shared};
	}
	return check;
}

struct node_check check_copied_from_record(const struct record *record, struct arena *arena)
{
	struct record copy = record_copy(record, arena);

	return check_from_record(&copy, arena);
}
