#include "admin/policy/neighbours.h"

#include <stdlib.h>

#include "check/cables.h"
#include "probe/cable/mad.h"
#include "record/cables.h"
#include "util/contract.h"

static bool is_answered(struct neighbours *neighbours, const char *node, const struct port_facts *port)
{
	if (neighbours->silent_port[0] || cables_met_silence(&(struct state){STATE_READ, STATE_DIRECTORY, node}))
		return false;

	struct mad_answer answer = mad_ask_neighbour(port);

	if (answer.outcome == MAD_SILENCE)
		TEXT_COPY(neighbours->silent_port, port->label);
	return answer.outcome == MAD_ANSWERED;
}

void neighbours_try(struct neighbours *neighbours, const char *node, const char *sysroot,
		    const struct node_facts *facts)
{
	struct known_cables *known = memory_new(1, sizeof(*known));

	if (sysroot)
		cables_read_file(node, sysroot, known);
	for (const struct port_facts *port = facts->ports; port < facts->ports + facts->port_count; port++) {
		const struct known_cable *entry = known_cables_find(known, facts, port);

		if (!mad_suits(port))
			continue;
		if (sysroot ? entry && entry->source == CABLE_BY_MAD : is_answered(neighbours, node, port))
			neighbours->answered++;
		else
			neighbours->unanswered++;
	}
	free(known);
}

void neighbours_describe(const struct neighbours *neighbours, struct draft *draft)
{
	if (neighbours->silent_port[0]) {
		fputc('\n', draft->out);
		draft_remark(draft, 0,
			     "left checks.neighbours off: the switch of %s did not answer a MAD, as under an M_Key",
			     neighbours->silent_port);
	} else if (neighbours->answered && !neighbours->unanswered) {
		fputs("\nchecks:\n  neighbours: true         # the switches say where each cable ends; see the "
		      "manual's cables.md\n",
		      draft->out);
	}
}
