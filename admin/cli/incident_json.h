/* An incident and its ports, as `status`, `report` and a `notify` program give them. */
#pragma once

#include "admin/cli/json.h"
#include "policy/incident.h"

json_object *json_of_incident(const struct incident *incident);

/* What `notify` gets: the same fields, after `format`, `event` and `time`. */
json_object *json_of_incident_event(const struct incident *incident, enum incident_event event, int64_t time);

/* What a ticket needs, under the names that records use. */
void json_add_ticket_facts(json_object *object, const struct cable *cable);
void json_add_posted_port(json_object *object, const struct posted_port *port);
