/*
 * Which ports a job is given, such that nodes which have lost different rails still reach each other.
 *
 * A port with a fault is left out. But NCCL, the openib BTL, libfabric and DAPL pair the nth port of one node with
 * the nth of another, so a gap in one list makes them send across rails, which may not be joined. They skip a dead
 * port by themselves, with us or without. One that still moves bytes keeps its place, unless the policy says that
 * all rails are one fabric. UCX pairs by address, and keeps such a port only where the policy says that they are
 * not.
 */
#include <strings.h>

#include "policy/export/consumers.h"

static bool is_on_jobs_fabric(const struct export_inputs *inputs, size_t index)
{
	const struct port_rule *rule = inputs->judgement->ports[index].rule;

	return !inputs->agreement->mismatch && rule && rule_serves_jobs(rule) &&
	       agreement_reaches(inputs->agreement, rule, &inputs->facts->ports[index]);
}

bool export_has_port(const struct export_inputs *inputs, size_t index)
{
	return inputs->judgement->ports[index].status == PORT_WORKING && is_on_jobs_fabric(inputs, index);
}

static bool has_working_port(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (export_has_port(inputs, i))
			return true;
	return false;
}

bool is_faulty_but_moves_bytes(const struct export_inputs *inputs, size_t index)
{
	const struct port_facts *port = &inputs->facts->ports[index];
	const struct link_facts *link = &port->link;

	return inputs->agreement->spans_nodes && inputs->judgement->ports[index].status == PORT_FAULTY &&
	       is_on_jobs_fabric(inputs, index) && port_is_active(port) && port->attempt.outcome == PROBE_PASSED &&
	       port->loopback.outcome < PROBE_FAILED && !port->device.closed_file[0] &&
	       !(link->gid.table_known && link->gid.index == NOT_KNOWN) &&
	       !(link->pkey.table_known && link->pkey.index == NOT_KNOWN);
}

/* What the policy says of this port and the other job ports on its link layer. */
static enum rails rails_of(const struct export_inputs *inputs, size_t index)
{
	const char *own = inputs->judgement->ports[index].rule->fabric;

	for (size_t i = 0; i < inputs->facts->port_count; i++) {
		if (!is_on_jobs_fabric(inputs, i) ||
		    inputs->facts->ports[i].link_layer != inputs->facts->ports[index].link_layer)
			continue;

		const char *other = inputs->judgement->ports[i].rule->fabric;

		if (strcasecmp(own ? own : "", other ? other : "") != 0)
			return RAILS_APART;
	}
	return own ? RAILS_JOINED : RAILS_UNSAID;
}

bool keeps_its_place(const struct export_inputs *inputs, size_t index, enum rails from)
{
	return is_faulty_but_moves_bytes(inputs, index) && rails_of(inputs, index) >= from &&
	       has_working_port(inputs);
}

bool export_lists_port(const struct export_inputs *inputs, size_t index)
{
	return export_has_port(inputs, index) || keeps_its_place(inputs, index, RAILS_UNSAID);
}

const struct port_facts *export_next_port(const struct export_inputs *inputs, const struct port_facts *port)
{
	for (size_t i = port ? (size_t)(port - inputs->facts->ports) + 1 : 0; i < inputs->facts->port_count; i++)
		if (export_lists_port(inputs, i))
			return &inputs->facts->ports[i];
	return NULL;
}

bool export_needs_tcp(const struct export_inputs *inputs)
{
	return inputs->agreement->spans_nodes && inputs->judgement->lacks_job_port &&
	       (inputs->group->consumers & BIT(CONSUMER_UCX)) && has_working_port(inputs);
}

/* A site may let a port pass that is down or fails its loopback, but that is an answer. */
static bool is_unanswered(const struct export_inputs *inputs, size_t index)
{
	const struct port_judgement *judged = &inputs->judgement->ports[index];
	const struct port_facts *port = &inputs->facts->ports[index];

	return judged->status == PORT_UNPROVEN && rule_serves_jobs(judged->rule) && !port_is_dead(port) &&
	       port->loopback.outcome != PROBE_FAILED;
}

bool has_unanswered_port(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_unanswered(inputs, i))
			return true;
	return inputs->facts->survey.outcome != PROBE_PASSED && group_has_job_ports(inputs->group);
}

const struct port_facts *first_unnamed_port(const struct export_inputs *inputs)
{
	for (size_t i = 0; i < inputs->facts->port_count; i++)
		if (is_unanswered(inputs, i) || is_faulty_but_moves_bytes(inputs, i))
			return &inputs->facts->ports[i];
	return NULL;
}
