#include "admin/cli/incident_json.h"

static json_object *add_incident(json_object *object, const struct incident *incident)
{
	enum code code = code_named(incident->code);

	json_add_text(object, "id", incident->id);
	json_add_text(object, "cause", incident_cause_names[incident->cause]);
	json_add_text(object, "summary", incident->summary);
	json_add_text(object, "code", incident->code);
	json_add_text(object, "severity", severity_name(incident->severity));
	json_add_text(object, "remedy",
		      incident->cause == CAUSE_POLICY ? "If the policy is wrong, put the old one back."
		      : code == CODE_COUNT	      ? NULL
						      : code_table[code].remedy);
	json_add_time(object, "since", incident->since);
	json_add_text(object, "nodes", incident->nodes);
	json_add_count(object, "node_count", incident->node_count);
	json_add_count(object, "in_service", incident->in_service);
	json_add_count(object, "drained", incident->drained);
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
