#pragma once

#include "admin/cli/json.h"
#include "policy/incident.h"

json_object *json_of_incident(const struct incident *incident);

/* What `notify` gets: the same fields, after `format`, `event` and `time`. */
json_object *json_of_incident_event(const struct incident *incident, enum incident_event event, int64_t time);
