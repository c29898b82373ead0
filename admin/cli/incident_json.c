#include "admin/cli/incident_json.h"

#include "policy/cluster_view.h"

/* More than a leaf has. A subnet manager's outage must not make a message of megabytes. */
enum { MOST_LISTED_PORTS = 200 };

void json_add_ticket_facts(json_object *object, const struct cable *cable)
{
	json_add_text(object, "interface", cable->interface);
	json_add_text(object, "pci", cable->pci);
	json_add_text(object, "slot", cable->slot);
	json_add_text(object, "hardware_address", cable->hardware_address);
	json_add_number(object, "lid", cable->lid ? cable->lid : NOT_KNOWN);
	json_add_text(object, "switch", cable->switch_name);
	json_add_text(object, "switch_id", cable->switch_id);
	json_add_text(object, "switch_port", cable->switch_port);
	json_add_text(object, "serial", cable->serial);
}

void json_add_posted_port(json_object *object, const struct posted_port *port)
{
	json_add_text(object, "port", port->label);
	json_add_ticket_facts(object, &port->cable);
}

static void add_ports(json_object *list, const struct incident *incident)
{
	struct posted_port ports[MOST_POSTED_PORTS];

	if (!incident->members)
		return;
	for (size_t i = 0; i < incident->node_count && json_object_array_length(list) < MOST_LISTED_PORTS; i++) {
		const struct incident_member *member = &incident->members->items[i];
		size_t count = incident_member_ports(member, ports);

		for (size_t j = 0; j < count && json_object_array_length(list) < MOST_LISTED_PORTS; j++) {
			json_object *item = json_add_item(list);

			json_add_text(item, "node", member->node->slurm.name);
			json_add_posted_port(item, &ports[j]);
		}
	}
}

static json_object *add_incident(json_object *object, const struct incident *incident)
{
	static const struct incident_members none;
	const struct incident_members *members = incident->members ? incident->members : &none;
	char command[COMMAND_BYTES];

	json_add_text(object, "id", incident->id);
	json_add_text(object, "cause", incident_cause_names[incident->cause]);
	json_add_text(object, "summary", incident->summary);
	json_add_text(object, "code", incident->code);
	json_add_text(object, "severity", severity_name(incident->severity));
	json_add_text(object, "remedy", incident_remedy(incident));
	json_add_time(object, "since", incident->since);
	json_add_text(object, "nodes", members->nodes);
	json_add_count(object, "node_count", incident->node_count);
	json_add_count(object, "in_service", incident->in_service);
	json_add_count(object, "drained", incident->drained);
	json_add_text(object, "switch", members->switch_name);
	json_add_text(object, "switch_id", members->switch_id);
	json_add_count(object, "port_count", members->port_count);
	add_ports(json_add_child(object, "ports", json_object_new_array()), incident);

	json_object *commands = json_add_child(object, "commands", json_object_new_array());

	for (size_t i = 0; incident_command(incident, i, command); i++)
		json_object_array_add(commands, json_object_new_string(command));
	return object;
}

json_object *json_of_incident(const struct incident *incident)
{
	return add_incident(json_object_new_object(), incident);
}

json_object *json_of_incident_event(const struct incident *incident, enum incident_event event, int64_t time)
{
	json_object *object = json_object_new_object();

	json_add_integer(object, "format", 1);
	json_add_text(object, "event", incident_event_names[event]);
	json_add_time(object, "time", time);
	return add_incident(object, incident);
}
