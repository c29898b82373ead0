#include "admin/check_cables.h"
#include "admin/check_gpus.h"
#include "admin/check_view.h"
#include "admin/cli/json.h"
#include "policy/known_cables.h"

enum { CHECK_JSON_FORMAT = 1 };

/* A device's bytes need not be UTF-8, which JSON must be. */
static void add_device_text(json_object *object, const char *key, const char *text)
{
	char clean[256];

	TEXT_COPY(clean, text);
	json_add_text(object, key, text_clean(clean));
}

static json_object *port_json(const struct port_facts *port, const struct port_judgement *judged)
{
	json_object *object = json_object_new_object();

	json_add_text(object, "port", port->label);
	json_add_text(object, "use", port_role_name(judged));
	json_add_text(object, "link_layer", link_layer_name(port->link_layer));
	json_add_text(object, "state", port->link_known ? port_state_name(port->link.state) : NULL);
	json_add_number(object, "rate_mbps", port->link_known ? port->link.rate_mbps : NOT_KNOWN);
	json_add_number(object, "lanes", port->link_known ? port->link.lanes : NOT_KNOWN);
	json_add_number(object, "mtu", port_mtu_bytes(port));
	add_device_text(object, "driver", port->device.driver);
	add_device_text(object, "pci", port->device.pci);
	add_device_text(object, "board_id", port->device.board_id);
	add_device_text(object, "firmware", port->device.firmware);
	cable_add_json(json_add_child(object, "cable", json_object_new_object()), &port->cable);
	for (size_t kind = 0; kind < KIND_COUNT; kind++) {
		char reused[64];

		TEXT_FORMAT(reused, "%s_reused", probe_kinds[kind].name);
		if (probe_kinds[kind].scope != SCOPE_NODE)
			json_add_text(object, probe_kinds[kind].name, outcome_name(port->probes[kind].outcome));
		if (probe_kinds[kind].scope == SCOPE_PORT)
			json_add_flag(object, reused, port->probes[kind].is_reused);
	}
	return object;
}

static json_object *finding_json(const char *node, const struct finding *finding)
{
	json_object *object = json_of_finding(finding);
	char ticket[TICKET_BYTES];

	ticket_describe(&finding->cable, ticket, sizeof(ticket));
	if (ticket[0])
		cable_add_json(json_add_child(object, "cable", json_object_new_object()), &finding->cable);
	commands_add_json(object, finding->code, &(struct ticket_subject){node, finding->port, &finding->cable});
	return object;
}

static void add_gone_ports(json_object *root, const struct quick_check *check)
{
	json_object *list = json_add_child(root, "gone_ports", json_object_new_array());

	for (size_t i = 0; i < check->facts.gone_count && findings_miss_a_port(&check->judgement.findings); i++) {
		json_object *port = json_add_item(list);

		json_add_text(port, "port", check->facts.gone_ports[i].port);
		cable_add_json(json_add_child(port, "cable", json_object_new_object()),
			       &check->facts.gone_ports[i].cable);
	}
}

static void add_settings(json_object *root, const struct variables *settings)
{
	json_object *part = json_add_child(root, "would_export", json_object_new_object());

	for (size_t i = 0; i < settings->count; i++)
		json_add_text(part, settings->items[i].name, settings->items[i].value);
	part = json_add_child(root, "withheld", json_object_new_array());
	for (size_t i = 0; i < settings->withheld_count; i++) {
		json_object *entry = json_object_new_object();

		json_add_text(entry, "name", settings->withheld[i].name);
		json_add_text(entry, "value", settings->withheld[i].value);
		json_add_text(entry, "reason", settings->withheld[i].reason);
		json_object_array_add(part, entry);
	}
}

void check_print_json(const struct check_view *view)
{
	const struct quick_check *check = view->check;
	json_object *root = json_object_new_object(), *part;

	json_add_number(root, "format", CHECK_JSON_FORMAT);
	json_add_text(root, "node", view->node);
	json_add_text(root, "verdict", verdict_name(findings_verdict(&check->judgement.findings)));
	json_add_text(root, "group", check->group ? check->group->name : NULL);
	json_add_text(root, "mode", check->policy ? mode_names[check->settings->mode] : NULL);
	part = json_add_child(root, "findings", json_object_new_array());
	for (size_t i = 0; i < check->judgement.findings.count; i++)
		json_object_array_add(part, finding_json(view->node, &check->judgement.findings.items[i]));
	part = json_add_child(root, "ports", json_object_new_array());
	for (size_t i = 0; i < check->facts.port_count; i++)
		json_object_array_add(part, port_json(&check->facts.ports[i], &check->judgement.ports[i]));
	add_gone_ports(root, check);
	json_add_text(root, "cable_trouble", view->cable_trouble.text);
	check_add_gpus(root, check);
	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		if (probe_kinds[kind].scope == SCOPE_NODE)
			json_add_text(root, probe_kinds[kind].name,
				      outcome_name(check->facts.probes[kind].outcome));
	part = json_add_child(root, "not_run", json_object_new_array());
	for (size_t i = 0; i < view->not_run.count; i++)
		json_object_array_add(part, json_object_new_string(view->not_run.items[i]));
	part = json_add_child(root, "env", json_object_new_object());
	for (size_t i = 0; i < check->variables.count; i++)
		json_add_text(part, check->variables.items[i].name, check->variables.items[i].value);
	add_settings(root, &view->settings);
	json_print(root);
}
