#include "admin/explain_found.h"

#include "admin/report/copies.h"
#include "admin/report/timeline.h"

static struct cable cable_of(const struct record *record, const struct record_finding *finding, enum code code)
{
	for (const struct record_port *port = record->ports; port < record->ports + record->port_count; port++)
		if (code == CODE_PORT_MISSING ? text_equal(port->state, RECORD_PORT_GONE)
					      : text_equal(port->port, finding->port))
			return record_cable_ends(&port->cable);
	return (struct cable){0};
}

/* Records come node by node, each node's in order of time. */
static void note_if_found(void *context, const struct record *record)
{
	struct found *found = context;

	for (size_t i = 0; i < record->finding_count && record->time >= found->time; i++) {
		const struct record_finding *finding = &record->findings[i];

		if (!text_equal(finding->code, code_table[found->code].name))
			continue;
		found->time = record->time;
		found->cable = cable_of(record, finding, found->code);
		TEXT_COPY(found->node, record->node);
		TEXT_COPY(found->port, finding->port);
		TEXT_COPY(found->message, finding->message);
		return;
	}
}

bool found_last(const struct options *options, enum code code, struct found *found, struct error *error)
{
	bool is_asked_for = options->value[OPTION_NODE] || options->value[OPTION_RECORDS];
	struct timeline timeline = {.visit = note_if_found, .context = found};
	struct copies copies = {.folder = ""};
	char any[LONGEST_NODE_NAME];

	*found = (struct found){.code = code};
	/* A host without records need not ask Slurm for its name. */
	if (!is_asked_for && !journal_nodes_in(JOURNAL_DIRECTORY, "*.*.jsonl", any, sizeof(any)))
		return true;
	if (!records_choose_node(options, &timeline.only_node, error))
		return !is_asked_for;
	if (options->value[OPTION_NODE])
		copies_find(options, timeline.only_node, &copies);
	timeline.copy = copies.folder[0] ? copies.folder : NULL;
	return timeline_replay(&timeline, options->value[OPTION_RECORDS], error) || !is_asked_for;
}
